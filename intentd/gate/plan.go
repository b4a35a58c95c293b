package gate

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/intentd/intentd/refine"
)

const (
	methodInitialize = "initialize"
	methodCallTool   = "tools/call"
	methodCancelled  = "notifications/cancelled"
	methodProgress   = "notifications/progress"
)

// plan is a request that the file rules allow, with the actions that the operations have yet to.
type plan struct {
	// subject is the tool, the prompt or the resource, and arguments are what an operator would be shown.
	subject   string
	arguments json.RawMessage

	params  object
	actions []refine.Action
	// finish is nil for a result that passes unchanged.
	finish finisher
}

// finisher checks and filters a result under the rules that hold when it arrives.
type finisher func(now *rules, result json.RawMessage) (json.RawMessage, error)

func (s *session) plan(r *rules, method string, params object) (*plan, error) {
	switch method {
	case methodInitialize:
		return &plan{params: params, finish: s.initialized}, nil
	case "ping", "logging/setLevel", "resources/unsubscribe", "tasks/get", "tasks/result", "tasks/list", "tasks/cancel":
		return &plan{params: params}, nil

	case "tools/list":
		return &plan{params: params, finish: keeping("tools", func(now *rules, item object) bool {
			tool, _, err := now.tool(item.text("name"), s.fileTool(item.text("name")).builtin())
			return err == nil && now.offers(tool)
		})}, nil
	case methodCallTool:
		return s.planToolCall(r, params)

	case "prompts/list":
		return &plan{params: params, finish: keeping("prompts", func(now *rules, item object) bool {
			return now.checkPrompt(item.text("name")) == nil
		})}, nil
	case "prompts/get":
		return planPrompt(params), nil

	case "resources/list":
		return &plan{params: params, finish: keeping("resources", admitsResource)}, nil
	case "resources/templates/list":
		return &plan{params: params, finish: keeping("resourceTemplates", func(now *rules, item object) bool {
			return now.checkTemplate(item.text("uriTemplate")) == nil
		})}, nil
	case "resources/read":
		return r.planResource(params)
	case "resources/subscribe":
		return &plan{params: params.only("uri")}, r.checkResource(params.text("uri"))
	case "completion/complete":
		return r.planCompletion(params)
	default:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the gate doesn't pass this method"}
	}
}

func (s *session) planToolCall(r *rules, params object) (*plan, error) {
	name := params.text("name")
	known := s.fileTool(name)
	tool, layer, err := r.tool(name, known.builtin())
	if err != nil {
		return nil, err
	}
	arguments, err := parseArguments(params["arguments"])
	if err != nil {
		return nil, err
	}
	mapped, err := r.mapCall(tool, layer, arguments)
	if err != nil {
		return nil, err
	}

	var uses []pathUse
	for _, argument := range slices.Sorted(maps.Keys(mapped.paths)) {
		uses = append(uses, mapped.paths[argument]...)
	}
	for _, access := range known.accesses(uses) {
		if err := r.checkFile(access); err != nil {
			return nil, err
		}
	}

	call := &plan{subject: name, arguments: encode(arguments), params: params.only("task")}
	if known != nil {
		delete(call.params, "task") // A task's result is fetched by another request, past the filter.
	}
	if call.params["name"] = encode(name); arguments != nil {
		call.params["arguments"] = call.arguments
	}
	if tool.Object.Token != "" {
		call.actions = []refine.Action{mapped.action}
	} else {
		call.actions = r.fileActions(uses, mapped.action.Amounts)
	}
	if len(uses) > 0 {
		call.finish = func(now *rules, result json.RawMessage) (json.RawMessage, error) {
			if err := now.stillAdmits(uses); err != nil {
				return nil, err
			}
			return known.review(now, uses, result)
		}
	}
	return call, nil
}

// fileActions puts the paths of a tool that has no object before the operations too, if any layer declares fs.read or
// fs.write. That is how an intent gives files a ceiling, or asks for approval.
func (r *rules) fileActions(uses []pathUse, amounts []refine.Amount) (actions []refine.Action) {
	size, _ := refine.AmountOf(amounts, refine.Size)
	layers := r.operations.Layers()
	for _, use := range uses {
		object := refine.Capability{Token: "fs." + use.Key.String()}.With(refine.PathParam, use.Real)
		if r.declaring(object.Token) == 0 {
			continue
		}
		action := refine.Action{Object: object, Verb: use.Key.String(), Calls: 1}
		for declared := range layers[len(layers)-1].Concerning(&action) {
			if _, bounded := refine.AmountOf(declared.Ceilings, refine.Size); bounded && use.Key == refine.Write {
				action.Amounts = []refine.Amount{{Name: refine.Size, Value: size}}
			}
		}
		actions = append(actions, action)
	}
	return actions
}
