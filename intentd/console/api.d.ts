// What the console reads of intentd/api/v1. Protobuf's JSON leaves out empty fields, and spells a uint64 as a string.

interface Calls {
  "ConsoleService/GetCaller": [{}, Caller];
  "ConsoleService/Browse": [{ parent: string; search: string; running: boolean; page: string }, Page];
  "ConsoleService/Inspect": [{ ref: string; epoch: string }, Inspection];
  "ApprovalService/ListWaiting": [{ limit: number }, { calls?: WaitingCall[]; total?: number }];
  "ApprovalService/Reply": [{ id: string; approved: boolean; reason: string }, {}];
  "ContainerService/Ask": [{ ref: string; request: "suspend" }, Outcome];
  "ContainerService/Revoke": [{ ref: string; reason: string }, Outcome];
}

interface Caller { name: string; role: string }
interface Stale { everything?: boolean; containers?: string[] }
interface Page { branches?: Branch[]; next?: string }
interface Branch { listing: Listing; delegates?: number }
interface Listing { container: Container; status: string }
interface Outcome { answers?: { killed?: boolean; lapsed?: boolean }[] }

interface Container {
  id: string;
  name?: string;
  objective?: string;
  state: string;
  epoch: string;
  created: string;
  expires?: string;
}

interface Actor {
  id: string;
  gate?: boolean;
  step?: string;
  command?: string[];
  state: string;
  status?: number;
  reason?: string;
  started: string;
  node?: string;
}

interface Inspection {
  detail: { listing: Listing; actors?: Actor[] };
  ancestors?: Container[];
  epoch: string;
  files?: IntentFile[];
  budgets?: Budget[];
  refusals?: Repeated[];
  epochs?: Entry[];
  activity?: Entry[];
  refused?: number;
}

interface IntentFile { layer: string; name?: string; source?: string; text?: string }
interface Budget { operation?: string; ceiling: string; spent: string; limit: string; share?: number }
interface Entry { time?: string; kind: string; epoch?: string; text?: string }
interface Repeated { latest: Entry & { refusal: Refusal }; count: number }

interface Refusal {
  violation?: string;
  layer?: string;
  file?: string;
  source?: string;
  line?: number;
  action?: string;
  target?: string;
  denied?: boolean;
  declared?: string;
  requested?: string;
  note?: string;
  fixKey?: string;
  fixValue?: string;
  fixReplaces?: boolean;
}

interface WaitingCall {
  id: string;
  container: string;
  operation?: string;
  call?: string;
  arguments?: string;
  actions?: string[];
  deadline: string;
}
