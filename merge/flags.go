package merge

import (
	"ctrdlint/internal/keys"
	"ctrdlint/merge/source"
)

// Flag is an option on the daemon's command line. Those that beat a key of the config are named
// "root", "state", "address" and "log-level"; any other is ignored, as is an empty value.
type Flag struct {
	Name, Value string
	Span        source.Span
}

var flagKeys = map[string]Key{
	"root": {"root"}, "state": {"state"}, "address": {"grpc", "address"}, "log-level": {"debug", "level"},
}

// applyFlags lays the command line over the merged files, and returns the writes that it makes.
func (s *simulation) applyFlags(config *Value) (*Value, []*Write) {
	var writes []*Write
	for _, flag := range s.node.Flags {
		key := keys.In(s.profile.ConfigVersion, flagKeys[flag.Name])
		beaten := config.Get(key...)
		if len(key) == 0 || beaten == nil || flag.Value == "" {
			continue
		}
		reopen(beaten).lose(key, loss{Overridden, flag.Span, ReasonFlag})
		value := &Value{key: key, data: flag.Value, span: flag.Span}
		if !flag.Span.IsZero() {
			value.writes = []*Write{{
				Span: flag.Span, ValueSpan: flag.Span, Key: key, Moved: key, Data: flag.Value, Fate: InEffect,
				Unknown: s.result.IsUnknown(flag.Value),
			}}
		}
		config, writes = config.with(value), append(writes, value.writes...)
	}
	return config, writes
}
