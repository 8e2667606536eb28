package merge

import (
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
)

// asStarted adds what the daemon fills in or reinterprets after decoding, which no dump shows.
func (s *simulation) asStarted(config *Value) *Value {
	if s.has(profile.DerivesTTRPC) && config.Get("ttrpc", "address").Text() == "" {
		config = deriveTTRPC(config)
	}
	config = exportAddresses(config, true)
	registry := config.Get("plugins", keys.Images, "registry")
	if registry != nil && s.has(profile.FillsConfigPath) &&
		registry.Get("config_path").Text() == "" && len(registry.Get("mirrors").Members()) == 0 {
		config = config.with(&Value{key: registry.key.Child("config_path"), data: profile.DefaultCertsPath})
	}
	cni := config.Get("plugins", keys.Runtime, "cni")
	if cni.Get("bin_dirs") != nil && cni.Get("bin_dir").Text() != "" {
		config = s.preferBinDir(config, cni)
	}
	runtimesKey := keys.In(s.profile.ConfigVersion, pluginKey(keys.Runtime, "containerd", "runtimes"))
	if runtimes := config.Get(runtimesKey...); runtimes != nil {
		started := *runtimes
		started.members = nil
		for _, runtime := range runtimes.members {
			started.add(s.startRuntime(runtime))
		}
		config = config.with(&started)
	}
	return config
}

func deriveTTRPC(config *Value) *Value {
	for _, name := range []string{"address", "uid", "gid"} {
		own, derived := config.Get("ttrpc", name), *config.Get("grpc", name)
		derived.key = own.key
		if name == "address" {
			derived.data = derived.Text() + ".ttrpc"
		} else {
			reopen(own).lose(own.key, loss{Overridden, derived.span, ReasonFollowsGRPC})
		}
		config = config.with(&derived)
	}
	return config
}

// preferBinDir lets bin_dir stand for bin_dirs while that is empty or the default. Any other pair stops CRI.
func (s *simulation) preferBinDir(config, cni *Value) *Value {
	binDir, binDirs := cni.Get("bin_dir"), cni.Get("bin_dirs")
	builtIn := (&Value{data: s.profile.Root.At(binDirs.key).Default}).Strings()
	if len(binDirs.Strings()) > 0 && !slices.Equal(binDirs.Strings(), builtIn) {
		return config
	}
	reopen(binDirs).lose(binDirs.key, loss{fate: Shadowed, cause: binDir.span})
	used := *binDir
	used.key, used.data = binDirs.key, []any{binDir.data}
	return config.with(&used).with(&Value{key: binDir.key, data: ""})
}

func (s *simulation) startRuntime(runtime *Value) *Value {
	for _, name := range []string{"sandboxer", "sandbox_mode"} {
		if sandboxer := runtime.Get(name); sandboxer != nil && sandboxer.Text() == "" {
			runtime = runtime.with(&Value{key: sandboxer.key, data: "podsandbox"})
		}
	}
	runtimeType := runtime.Get("runtime_type").Text()
	isOldRunc := runtimeType == "io.containerd.runc.v1" && s.has(profile.ShipsOldShims)
	if runtimeType != profile.RuncType && !isOldRunc {
		return runtime
	}
	options := runtime.Get("options")
	decoded := (&decoder{simulation: s, perPod: true}).conform(s.profile.RuncOptions, reopen(options), options.key)
	if len(options.members) == 0 {
		decoded = nil
	}
	return runtime.with(assembler{simulation: s}.value(s.profile.RuncOptions, decoded, options.key))
}

// reopen turns a value back into cells whose writes have no fate, for a second round of decoding.
func reopen(value *Value) *cell {
	c := &cell{name: value.Name(), kind: value.kind, data: value.data, span: value.span, writes: value.writes}
	for _, write := range value.writes {
		write.Fate = ""
	}
	for _, member := range value.members {
		c.members = append(c.members, reopen(member))
	}
	return c
}

// exportAddresses adds each proxy plugin's address to its exports, as loading the plugin does.
// The dump shows that only where the table was written.
func exportAddresses(config *Value, closing bool) *Value {
	proxies := *config.Get("proxy_plugins")
	proxies.members = slices.Clone(proxies.members)
	for i, proxy := range proxies.members {
		if exports := proxy.Get("exports"); !exports.Span().IsZero() {
			address := *proxy.Get("address")
			address.key = exports.key.Child("address")
			if closing && exports.Get("address") != nil {
				reopen(exports.Get("address")).lose(address.key, loss{fate: Overridden, cause: address.span})
			}
			proxies.members[i] = proxy.with(&address)
		}
	}
	return config.with(&proxies)
}
