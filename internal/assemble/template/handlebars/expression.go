package handlebars

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/template"
	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// contexts is the variable that holds the list of values that blocks have entered, innermost first.
const contexts = "this"

var wordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|'[^']*'|[()|]|(?:\[[^\]]*\]|[^\s()|])+`)
})

// words are the rest of a tag.
type words []source.Span

func wordsOf(inside source.Span) words {
	var all words
	for _, match := range wordPattern().FindAllStringIndex(inside.Text(), template.MaxDepth) {
		all = append(all, source.Span{File: inside.File, Start: inside.Start + match[0], End: inside.Start + match[1]})
	}
	return all
}

// call parses a value, or a helper and its arguments, up to a closing parenthesis.
func (w *words) call() template.Expr {
	if len(*w) == 0 {
		return template.Call{}
	}
	at := (*w)[0]
	name := at.Text()
	var values []template.Expr
	for len(*w) > 0 && (*w)[0].Text() != ")" {
		word := (*w)[0]
		*w, at.End = (*w)[1:], word.End
		if word.Text() != "(" {
			values = append(values, operand(word))
			continue
		}
		values = append(values, w.call())
		if len(*w) > 0 {
			*w, at.End = (*w)[1:], (*w)[0].End
		}
	}
	switch {
	case len(values) <= 1:
		return append(values, template.Call{At: at})[0]
	case len(values) == 3 && (name == "and" || name == "or"):
		either := template.Logic{Or: name == "or", Left: values[1], Right: values[2], At: at}
		return template.Call{Func: template.Unary((*template.Eval).Truth), Args: []template.Expr{either}, At: at}
	}
	return template.Call{Func: helper(name), Args: values[1:], At: at}
}

func helper(name string) template.Func {
	switch name {
	case "not":
		return template.Not
	case "lookup":
		return template.Operator((*template.Eval).Member)
	case "join_array":
		return template.Operator(joinArray)
	case "default":
		return template.Operator(func(_ *template.Eval, fallback, v template.Value, _ source.Span) template.Value {
			if v.Kind == template.Undefined || v.Kind == template.Null {
				return fallback
			}
			return v
		})
	}
	operators := map[string]string{"eq": "==", "ne": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
	return template.Comparison(operators[name])
}

// joinArray is Bottlerocket's, which puts each string in quotes.
func joinArray(e *template.Eval, separator, list template.Value, at source.Span) template.Value {
	if list.Kind != template.List {
		list = template.NewList([]template.Value{e.Unknown(at, list)}, at)
	}
	quoted := list.Transform(func(_, item template.Value) template.Value {
		return template.NewText(template.Enclose(`"`, e.Print(item), `"`, at))
	})
	return template.JoinList(e, quoted, separator, at)
}

func operand(at source.Span) template.Expr {
	word := at.Text()
	number, err := strconv.ParseInt(word, 10, 64)
	switch {
	case err == nil:
		return template.Const{Value: template.NewInt(number, at)}
	case word == "true", word == "false":
		return template.Const{Value: template.NewBool(word == "true", at)}
	case word == "null":
		return template.Const{Value: template.NewNull(at)}
	case len(word) > 1 && (word[0] == '"' || word[0] == '\''):
		return template.Const{Value: template.NewText(text.Of(at).Slice(1, len(word)-1))}
	}
	return template.ExprFunc(func(e *template.Eval, scope *template.Scope) template.Value {
		return follow(e, scope, at)
	})
}

// follow returns the value of a path such as ../settings.name.
func follow(e *template.Eval, scope *template.Scope, at source.Span) template.Value {
	entered, _ := scope.Lookup(contexts)
	path, isRoot := strings.CutPrefix(at.Text(), "@root.")
	level := strings.Count(path, "../")
	names := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("./[]", r) })
	if len(names) > 0 && names[0] == "this" {
		names = names[1:]
	}
	var value template.Value
	isParameter := false
	if len(names) > 0 {
		value, isParameter = scope.Lookup("|" + names[0])
	}
	switch {
	case isParameter:
		names = names[1:]
	case !isRoot && level < len(entered.Items()):
		value = entered.Items()[level]
	case len(names) == 0:
		return e.Unknown(at)
	default:
		value, names = e.Value(template.Var{Name: names[0], At: at}, scope), names[1:]
	}
	for _, name := range names {
		key := template.NewString(name, at)
		position, err := strconv.ParseInt(name, 10, 64)
		if err == nil && value.Kind == template.List {
			key = template.NewInt(position, at)
		}
		value = e.Member(value, key, at)
	}
	return value
}

// printed returns the node of a value. With two braces it is escaped as HTML; a helper's result may not be.
func printed(t tag) template.Statement {
	all := wordsOf(t.inside)
	isEscaped := t.kind == 0 && len(all) == 1
	value := all.call()
	if !isEscaped {
		return template.Print{Value: value, At: t.at}
	}
	entities := map[string]string{
		"&": "&amp;", "<": "&lt;", ">": "&gt;", `"`: "&quot;", "'": "&#x27;", "`": "&#x60;", "=": "&#x3D;",
	}
	escaped := func(e *template.Eval, scope *template.Scope) template.Value {
		raw := e.Print(e.Value(value, scope))
		return template.NewText(template.Escape(e, raw, func(c string) string { return cmp.Or(entities[c], c) }))
	}
	return template.Print{Value: template.ExprFunc(escaped), At: t.at}
}

// spell leaves lists and maps unknown, since the engines for JavaScript and Rust differ on them.
func spell(e *template.Eval, v template.Value) text.Text {
	switch v.Kind {
	case template.Null:
		return nil
	case template.Bool, template.Int:
		return template.JSON(e, v)
	}
	return e.Print(e.Unknown(v.At, v))
}

func newBlock(start tag, first, second []template.Statement) template.Statement {
	all := wordsOf(start.inside)
	var parameters words
	as := slices.IndexFunc(all, func(word source.Span) bool { return word.Text() == "|" })
	if as > 0 {
		all, parameters = all[:as-1], all[as+1:]
	}
	// Whether a helper that is not supported prints its body is an open condition.
	name, value := "", template.Expr(template.Call{At: start.inside})
	if len(all) > 1 && slices.Contains([]string{"if", "unless", "with", "each", "if_not_null"}, all[0].Text()) {
		name, all = all[0].Text(), all[1:]
		value = all.call()
	}
	switch name {
	case "unless":
		first, second = second, first
	case "with":
		bind := template.StatementFunc(func(e *template.Eval, scope *template.Scope, _ *template.Output) {
			enter(scope, parameters, e.Value(value, scope))
		})
		first = []template.Statement{template.Block{Body: append([]template.Statement{bind}, first...)}}
	case "each":
		bind := func(_ *template.Eval, scope *template.Scope, turn template.Turn) {
			enter(scope, parameters, turn.Value, turn.Key)
			scope.Set("|@key", turn.Key)
			scope.Set("|@index", template.NewInt(int64(turn.Index), start.at))
			scope.Set("|@first", template.NewBool(turn.Index == 0, start.at))
			scope.Set("|@last", template.NewBool(turn.Index == turn.Count-1, start.at))
		}
		return template.For{Over: value, Bind: bind, Body: first, Else: second, At: start.at}
	case "if_not_null":
		value = template.Call{Func: template.Unary(isNotNull), Args: []template.Expr{value}, At: start.inside}
	}
	return template.If{Condition: value, Then: first, Else: second, At: start.at}
}

func isNotNull(e *template.Eval, v template.Value) template.Value {
	if v.Kind == template.Null {
		return template.NewBool(false, v.At)
	}
	return e.IsDefined(v)
}

// enter makes the first value the context, and gives the values to a block's parameters.
func enter(scope *template.Scope, parameters words, values ...template.Value) {
	outer, _ := scope.Lookup(contexts)
	scope.Set(contexts, template.NewList(slices.Concat(values[:1], outer.Items()), values[0].At))
	for i, value := range values[:min(len(values), len(parameters))] {
		scope.Set("|"+parameters[i].Text(), value)
	}
}
