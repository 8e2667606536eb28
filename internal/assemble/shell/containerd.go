package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/merge/release"
)

// This file has containerd's own commands, and the places where a script says which release it installs.

func (s *Shell) containerd(args []text.Text) outcome {
	parsed := parseArguments(args, "c config root state a address l log-level", false)
	switch command := strings.Join(stringsOf(parsed.operands), " "); {
	case parsed.has("version", "v"):
		module := "github.com/containerd/containerd"
		if !strings.HasPrefix(s.node.Release().String(), "1.") {
			module += "/v2"
		}
		s.printLine(s.derive("containerd " + module + " v" + s.node.Release().String() + " "))
	case command == "config default":
		s.print(s.node.Printed(s.at))
	case command == "config dump" || command == "config migrate":
		name := parsed.value("c", "config")
		if name == nil {
			name = s.derive(plan.DefaultConfig)
		}
		return s.reprint(name)
	case command == "" && parsed.value("c", "config").String() == "/dev/stdin":
		s.write(plan.DefaultConfig, s.input(), false)
	default:
		return s.unknownOutput("containerd", args)
	}
	return succeeded
}

// reprintMark starts a text that stands for what containerd would print of it: the same config in other bytes.
const reprintMark = "# containerd prints this config again, with every default and in its own layout.\n"

const reprintedReason = "it edits the output of `containerd config dump` or `migrate`, whose exact text is not modelled"

func isReprinted(content text.Text) bool {
	return slices.ContainsFunc(content, func(piece text.Piece) bool {
		return piece.Kind == text.Builtin && strings.HasPrefix(piece.Data, reprintMark)
	})
}

// reprint replays `config dump` and `config migrate`.
func (s *Shell) reprint(name text.Text) outcome {
	content, _ := s.read(name)
	printed := s.node.Printed(s.at)
	switch {
	case content.Len() == 0 || content.String() == printed.String():
		s.print(printed)
	case isOpaque(content):
		s.print(content)
	default:
		if s.feeding {
			s.node.Assume("what `containerd config dump` or `migrate` prints is checked as the config that it read")
		}
		s.print(text.Default(reprintMark, s.at), content)
	}
	return s.presumed()
}

// namesRelease reports whether a variable's name is one such as CONTAINERD_VERSION, and not a shim's or a minimum.
func namesRelease(name string) bool {
	if len(name) < len("containerd") {
		return false
	}
	before, after, found := strings.Cut(strings.ToLower(name), "containerd")
	if !found {
		return false
	}
	for word := range strings.FieldsFuncSeq(before+"_"+after, func(r rune) bool { return r == '_' }) {
		if !isAmong(word, "version ver v release tag default io pkg package install target full cri") {
			return false
		}
	}
	return true
}

var (
	releaseValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\d:|v)?([12]\.\d+(?:\.\d+)?)(?:$|[-+~.*])`)
	})
	releaseInName = sync.OnceValue(func() *regexp.Regexp {
		const product = `containerd(?:\.io|-cni|-static|/releases/download)?`
		return regexp.MustCompile(product + `[-=_/](?:\d:|v)?([12]\.\d+(?:\.\d+)?)`)
	})
)

// pin records a release that a value names, and reports whether it is one.
func (s *Shell) pin(number text.Text) bool {
	_, err := release.Parse(number.String())
	if err != nil || number[0].Span.IsZero() || s.followed[number[0].Span] && number[0].Kind == text.Derived {
		return false
	}
	s.node.Pin(plan.Pin{Release: number.String(), Span: number.Origin()})
	return len(s.node.Pins) <= maxIdleRounds || s.budget.Spend(len(s.node.Pins)*wordCost)
}

// followRelease returns the value that a variable gets: if it pins containerd, the release under test.
func (s *Shell) followRelease(name string, value text.Text) text.Text {
	if !namesRelease(name) {
		return value
	}
	match := releaseValue().FindStringSubmatchIndex(value.Slice(0, wordCost).String())
	if match == nil {
		return value
	}
	number := value.Slice(match[2], match[3])
	if !s.pin(number) {
		return value
	}
	tested := strings.Split(s.node.Release().String(), ".")[:strings.Count(number.String(), ".")+1]
	s.followed[number.Origin()] = true
	number = text.Derive(strings.Join(tested, "."), number.Origin())
	return s.join(value.Slice(0, match[2]), number, value.Slice(match[3], value.Len()))
}

// pinFrom finds the release in the name of a download or a package.
func (s *Shell) pinFrom(program string, args []text.Text) {
	if !isAmong(program, "curl wget tar apt apt-get aptitude dpkg dnf microdnf tdnf yum rpm rpm-ostree zypper apk") {
		return
	}
	for _, arg := range args {
		data := arg.String()
		if len(data) < statementCost && strings.Contains(data, "containerd") {
			match := releaseInName().FindStringSubmatchIndex(data)
			if match != nil {
				s.pin(arg.Slice(match[2], match[3]))
			}
		}
	}
}
