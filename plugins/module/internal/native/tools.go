package native

import (
	"bytes"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

func (h *Host) toolFunctions() map[string]engine.Func {
	return map[string]engine.Func{"listTools": h.listTools, "callTool": h.callTool}
}

func (h *Host) listTools(engine.Args) (any, error) {
	tools, err := h.req.Tools.List(h.ctx)
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names, err
}

func (h *Host) callTool(a engine.Args) (any, error) {
	ctx, tools, name, arguments := h.taskContext(), h.req.Tools, a.String(0), bytes.Clone(a.Bytes(1))
	return h.start(func() (any, error) {
		result, err := tools.Call(ctx, name, arguments)
		return []any{string(result), engine.HasLongNumber(result)}, err
	}), nil
}
