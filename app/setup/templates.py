"""Ollama's chat templates for the models that setup imports.

Each leaves a last message from the assistant open, so that the model continues it.
"""

CHATML = """\
{{- range $i, $_ := .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if ne (len (slice $.Messages $i)) 1 }}<|im_end|>
{{ else if ne .Role "assistant" }}<|im_end|>
<|im_start|>assistant
{{ end }}{{ end }}"""

GRANITE = """\
<|start_of_role|>system<|end_of_role|>{{ or .System "You are a helpful AI assistant." }}
{{- if .Tools }} You have the following tools. When a tool is needed, respond only with <|tool_call|> \
followed by a JSON list of calls, each of the form {"name": "...", "arguments": {...}}.<|end_of_text|>
<|start_of_role|>available_tools<|end_of_role|>[
{{- range $i, $tool := .Tools }}{{ if $i }}, {{ end }}{{ json $tool.Function }}{{ end }}]
{{- end }}<|end_of_text|>
{{ range $i, $_ := .Messages }}{{ if ne .Role "system" -}}
<|start_of_role|>{{ if eq .Role "tool" }}tool_response{{ else }}{{ .Role }}{{ end }}<|end_of_role|>
{{- .Content }}
{{- if .ToolCalls }}<|tool_call|>[
{{- range $j, $call := .ToolCalls }}{{ if $j }}, {{ end -}}
{"name": "{{ $call.Function.Name }}", "arguments": {{ $call.Function.Arguments }}}
{{- end }}]{{ end }}
{{- if ne (len (slice $.Messages $i)) 1 }}<|end_of_text|>
{{ else if ne .Role "assistant" }}<|end_of_text|>
<|start_of_role|>assistant<|end_of_role|>{{ end }}
{{- end }}{{ end }}"""
"""Granite's own template leaves out earlier tool calls, so the model would lose its history.

Ollama does not hold a call to its form. So the form is spelled out, and tools are listed without their
`"type": "function"` wrapper, from which the model copies "type" in place of "name".
"""
