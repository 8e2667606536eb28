package gotemplate

import (
	"fmt"
	"strconv"
	"strings"

	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
)

// print spells the value of an action. What is missing is for the user to supply, and so unknown.
func (g *Engine) print(e *template.Eval, v template.Value) text.Text {
	switch {
	case v.Kind == template.Null && g.Helm:
		return nil
	case v.Kind == template.Null:
		return e.Print(e.Unknown(v.At))
	}
	return sprint(e, v)
}

// sprint spells a value as the verb %v does.
func sprint(e *template.Eval, v template.Value) text.Text {
	if !e.Enter() {
		return nil
	}
	defer e.Leave()
	space := text.Derive(" ", v.At)
	switch v.Kind {
	case template.String, template.Unknown:
		return e.Print(v)
	case template.Undefined, template.Function:
		return text.Placeholder(v.Name, v.At)
	case template.List:
		return template.Enclose("[", template.Join(e, sprintEach(e, v.Items()), space), "]", v.At)
	case template.Map:
		var pairs []text.Text
		for key, value := range template.Sorted(v).All() {
			pairs = append(pairs, text.Concat(sprint(e, key), text.Derive(":", key.At), sprint(e, value)))
		}
		return template.Enclose("map[", template.Join(e, pairs, space), "]", v.At)
	}
	return text.Derive(fmt.Sprint(scalar(v)), v.At)
}

func sprintEach(e *template.Eval, values []template.Value) []text.Text {
	return template.Each(values, func(v template.Value) text.Text { return sprint(e, v) })
}

// scalar returns a boolean, a number or a string as Go has it, and nil for any other value.
func scalar(v template.Value) any {
	switch v.Kind {
	case template.Bool:
		return v.Bool
	case template.Int:
		return int(v.Int)
	case template.Float:
		return v.Float
	case template.String:
		return v.Text.String()
	}
	return nil
}

// printAll is the function print, which puts a space between two values if neither is a string.
func printAll(e *template.Eval, args template.Args) template.Value {
	var out template.Output
	for i, value := range args.List {
		if i > 0 && value.Kind != template.String && args.List[i-1].Kind != template.String {
			if value.IsOpaque() || args.List[i-1].IsOpaque() {
				return template.UnknownResult(args)
			}
			e.Write(&out, text.Derive(" ", args.At))
		}
		e.Write(&out, sprint(e, value))
	}
	return template.NewText(out.Text())
}

func printLine(e *template.Eval, args template.Args) template.Value {
	line := template.Join(e, sprintEach(e, args.List), text.Derive(" ", args.At))
	return template.NewText(text.Concat(line, text.Derive("\n", args.At)))
}

// printFormatted is printf. It gives an unknown unless each verb has exactly one argument.
func printFormatted(e *template.Eval, args template.Args) template.Value {
	if len(args.List) == 0 || args.List[0].Kind != template.String || !args.List[0].Text.IsKnown() {
		return template.UnknownResult(args)
	}
	format, values := args.List[0].Text, args.List[1:]
	whole, done := format.String(), 0
	var out template.Output
	for e.Step() {
		before, rest, found := strings.Cut(whole[done:], "%")
		e.Write(&out, format.Slice(done, done+len(before)))
		if !found {
			break
		}
		flags := len(rest) - len(strings.TrimLeft(rest, "+-# 0123456789."))
		if flags == len(rest) || !strings.ContainsRune("%svqdtfgexXob", rune(rest[flags])) {
			return template.UnknownResult(args)
		}
		verb := "%" + rest[:flags+1]
		done += len(before) + len(verb)
		switch {
		case verb == "%%":
			e.Write(&out, format.Slice(done-1, done))
		case len(values) == 0 || rest[flags] == '%':
			return template.UnknownResult(args)
		default:
			e.Write(&out, formatted(e, verb, values[0], args))
			values = values[1:]
		}
	}
	if len(values) > 0 {
		return template.UnknownResult(args)
	}
	return template.NewText(out.Text())
}

func formatted(e *template.Eval, verb string, v template.Value, args template.Args) text.Text {
	isText := v.Kind == template.String || v.IsOpaque()
	switch {
	case verb == "%v", verb == "%s" && isText, verb == "%d" && v.IsOpaque():
		return sprint(e, v)
	case verb == "%q" && isText:
		return template.Quote(e, sprint(e, v), strconv.Quote, v.At)
	case v.Kind == template.List || v.Kind == template.Map || !e.IsKnown(v):
		return e.Print(e.Unknown(args.At, v))
	}
	return text.Derive(fmt.Sprintf(verb, scalar(v)), v.At)
}
