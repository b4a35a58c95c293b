import { answer } from "./actions.js";
import { call, session } from "./api.js";
import { h, part, render } from "./dom.js";
import { refresher } from "./live.js";
import { linkTo } from "./route.js";
import { count, when } from "./words.js";

const MAX_SHOWN = 20;
// When the list changes, another call can slide under the pointer. Its buttons are off for this long.
const SETTLE_MS = 600;

export const approvals = refresher(async (signal) => {
  const { calls = [], total = 0 } = await call("ApprovalService/ListWaiting", { limit: MAX_SHOWN }, signal);
  document.title = total > 0 ? `(${total}) intentd` : "intentd";
  const changed = render(part("approvals"), [calls.map((each) => each.id), total], () => total > 0 && [
    h("h2", {}, `${count(total, "call")} waiting for approval`),
    ...calls.map(request),
    total > calls.length && h("p.muted", {}, `These are the ${calls.length} most urgent.`),
  ]);
  if (!changed) return;
  const buttons = part("approvals").querySelectorAll("button");
  setTimeout(() => buttons.forEach((button) => button.removeAttribute("aria-disabled")), SETTLE_MS);
});

/**
 * The arguments are never shortened: what is approved has to be what was read.
 * @param {WaitingCall} waiting
 */
function request(waiting) {
  /** @type {(spelling: string, name: string, approved: boolean) => HTMLElement} */
  const button = (spelling, name, approved) => {
    const click = () => !made.ariaDisabled && answer(waiting, approved);
    const made = h(spelling, { "data-key": name + waiting.id, "aria-disabled": "true", click }, name);
    return made;
  };
  return h("div.request", {},
    h("div", {},
      h("p", {},
        h("strong", {}, waiting.operation), " in ", h("a", { href: linkTo(waiting.container), "data-key": waiting.id }, waiting.container),
        h("span.muted", {}, " · times out ", when(waiting.deadline)),
      ),
      h("pre", {}, h("b", {}, waiting.call), " ", waiting.arguments),
      (waiting.actions ?? []).map((action) => h("p.muted.small", {}, action)),
    ),
    session.operates() && h("div.buttons", {}, button("button", "Deny", false), button("button.primary", "Approve", true)),
  );
}
