package boot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/opencontainers/runtime-spec/specs-go"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
)

// LinuxV1Type is the runtime to which the legacy keys belong.
const LinuxV1Type = "io.containerd.runtime.v1.linux"

func (r *Result) checkDefaultRuntime() {
	config := r.Config
	_, found := config.Runtime("")
	if found && config.DefaultName != "" {
		return
	}
	runtimes := config.Get(keys.Runtime, "containerd", "runtimes")
	failure := Failure{
		Kind:    DefaultRuntime,
		Problem: fmt.Sprintf("default_runtime_name is %q, and no runtime has that name", config.DefaultName),
		Help:    "add the runtime, or " + suggest.Choices(config.DefaultName, config.Handlers()),
		Span:    config.DefaultSpan, Subject: config.DefaultName, Lacks: runtimes.Key().Child(config.DefaultName),
	}
	if config.DefaultName == "runc" {
		failure.Problem = "this runtimes table replaces the built-in one, and with it runc, the default runtime"
		failure.Help = `add runtimes.runc with runtime_type = "io.containerd.runc.v2"`
		failure.Span, failure.Related = runtimes.Span(), see(config.DefaultSpan, "the default")
	}
	if len(config.Runtimes) > 0 && config.Runtimes[0].Table.Span() != failure.Span {
		failure.Related = append(failure.Related, see(config.Runtimes[0].Table.Span(), "a runtime that is there")...)
	}
	r.failPlugin(r.criPart(keys.Runtime), failure)
}

func (r *Result) checkLegacyKeys() {
	containerd := r.Config.Get(keys.Runtime, "containerd")
	main, found := r.Config.Runtime("")
	if found {
		r.checkLegacyKey(r.Config.Get(keys.Runtime, "systemd_cgroup"), main)
		r.checkLegacyKey(containerd.Get("no_pivot"), main)
	}
	for _, runtime := range r.Config.Runtimes {
		r.checkLegacyKey(runtime.Table.Get("runtime_engine"), runtime)
		r.checkLegacyKey(runtime.Table.Get("runtime_root"), runtime)
	}
	old, current := containerd.Get("untrusted_workload_runtime"), containerd.Get("runtimes", cri.UntrustedHandler)
	if old.Get("runtime_type").Text() != "" && current != nil {
		r.failPlugin(keys.CRI, Failure{
			Kind: LegacyRuntimeKey, Problem: "untrusted_workload_runtime and runtimes.untrusted are both set",
			Help: "keep runtimes.untrusted only",
			Span: old.Span(), Subject: old.Name(), Related: see(current.Span(), "the other"),
		})
	}
}

func (r *Result) checkLegacyKey(value *merge.Value, runtime cri.Runtime) {
	if value.Span().IsZero() || tomldoc.IsZero(value.Data()) || runtime.Type() == LinuxV1Type {
		return
	}
	if runtime.Table.Get("runtime_type").HasPlaceholder() {
		r.undecided = append(r.undecided, value.Span())
		return
	}
	help := "use the runtime's options"
	deprecation, _ := profile.DeprecationOf(keys.Newest(value.Key()))
	if deprecation != nil {
		help = deprecation.Instead
	}
	r.failPlugin(keys.CRI, about(LegacyRuntimeKey, value, "is only for the runtime "+LinuxV1Type, help))
}

func (r *Result) checkRuntimes() {
	checkedSpecs := map[string]bool{"": true}
	for _, runtime := range r.Config.Runtimes {
		r.checkRuntimeValues(runtime.Table)
		spec := runtime.Table.Get("base_runtime_spec")
		if checkedSpecs[spec.Text()] {
			continue
		}
		checkedSpecs[spec.Text()] = true
		file := r.open(spec, whyNoSpec)
		if file.fails() {
			const help = "`ctr oci spec` prints a spec to start from"
			r.failPlugin(r.criPart(keys.Runtime), file.failure(BaseSpec, help))
		}
	}
}

func (r *Result) checkRuntimeValues(table *merge.Value) {
	const privileged = "privileged_without_host_devices"
	allDevices := table.Get(privileged + "_all_devices_allowed")
	if allDevices.Bool() && !table.Get(privileged).Bool() {
		failure := about(CRIValue, allDevices, "needs "+privileged, "set both, or neither")
		failure.Lacks = table.Key().Child(privileged)
		r.failPlugin(r.criPart(keys.Runtime), failure)
	}
	ioType := table.Get("io_type")
	if !slices.Contains([]string{"", "fifo", "streaming"}, ioType.Text()) {
		const help = `write "fifo" or "streaming", whatever containerd's own error recommends`
		r.failPlugin(keys.Runtime, about(CRIValue, ioType, "is not a valid I/O type", help))
	}
	r.checkCNIDir(table.Get("cni_conf_dir"))
}

func whyNoSpec(data []byte) string {
	err := json.NewDecoder(bytes.NewReader(data)).Decode(&specs.Spec{})
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isMistyped:
		return "is not a valid OCI spec: it has the wrong type at ." + mistyped.Field
	case err != nil:
		return "is not valid JSON: " + err.Error()
	default:
		return ""
	}
}
