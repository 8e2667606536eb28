package boot

import (
	"net/url"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/merge"
)

const pemHelp = "name a certificate and its key in PEM form"

// checkCRI covers what the CRI plugins check in their own tables.
func (r *Result) checkCRI() {
	r.checkLegacyKeys()
	if !r.Config.Enabled() {
		return
	}
	r.checkDefaultRuntime()
	r.checkDurations()
	r.checkRuntimes()
	r.checkCNI()
	r.checkRegistry()
	r.checkImages()
	r.checkStreamTLS()
}

func (r *Result) checkDurations() {
	for _, key := range []struct{ plugin, name string }{
		{keys.CRI, "stream_idle_timeout"},
		{keys.Images, "image_pull_progress_timeout"},
		{keys.Runtime, "drain_exec_sync_io_timeout"},
		{keys.Runtime, "stats_collect_period"},
		{keys.Runtime, "stats_retention_period"},
	} {
		value := r.Config.Get(key.plugin, key.name)
		if value.Text() != "" && !isDuration(value.Text()) {
			r.failPlugin(r.criPart(key.plugin), about(CRIValue, value, "is not a valid duration", durationHelp))
		}
	}
}

func (r *Result) checkCNI() {
	cni := r.Config.Get(keys.Runtime, "cni")
	binDir, binDirs := cni.Get("bin_dir"), cni.Get("bin_dirs")
	if binDir.Text() != "" && len(binDirs.Strings()) > 0 {
		const help = "list every directory in bin_dirs, and delete bin_dir"
		failure := about(CRIValue, binDir, "cannot be set together with bin_dirs", help)
		failure.Related = see(binDirs.Span(), "bin_dirs")
		r.failPlugin(keys.Runtime, failure)
	}
	r.checkCNIDir(cni.Get("conf_dir"))
}

func (r *Result) checkCNIDir(dir *merge.Value) {
	if r.blocksDir(dir, dir.Text()) {
		const help = "name the directory that holds the CNI files"
		r.failPlugin(keys.CRI, about(CRIValue, dir, "is a file, or lies below one", help))
	}
}

func (r *Result) checkImages() {
	for _, entry := range r.Config.Get(keys.Images, "runtime_platforms").Members() {
		platform := entry.Get("platform")
		_, valid := parsePlatform(platform.Text())
		if !valid && platform.Text() != "" {
			r.failPlugin(keys.Images, about(CRIValue, platform, badPlatform, platformHelp))
		}
	}
	snapshotter := r.Config.Snapshotter()
	if snapshotter.Text() == "" && r.has(profile.DefaultsEmptySnapshotter) {
		return
	}
	failure, failed := r.CheckSnapshotter(snapshotter)
	if failed {
		r.failPlugin(r.criPart(keys.Images), failure)
		return
	}
	r.checkProxyAddress(r.criPart(keys.Images), Snapshotter, snapshotter.Text())
}

func (r *Result) checkRegistry() {
	table := r.Config.Registry()
	mirrors := table.Get("mirrors").Members()
	if len(mirrors) > 0 {
		r.checkNoConfigPath("registry.mirrors", mirrors[0])
	}
	configs := table.Get("configs").Members()
	withTLS := slices.IndexFunc(configs, func(config *merge.Value) bool { return config.Get("tls") != nil })
	if withTLS >= 0 {
		r.checkNoConfigPath("registry.configs.*.tls", configs[withTLS].Get("tls"))
	}
	for _, auth := range table.Get("auths").Members() {
		_, err := url.Parse(auth.Name())
		if err != nil {
			r.failPlugin(r.criPart(keys.Images), Failure{
				Kind: RegistryConflict, Problem: "this key of registry.auths is not a valid URL",
				Help: "start it with https://", Span: auth.Span(), Subject: "registry.auths",
			})
		}
	}
}

// checkNoConfigPath fails CRI if config_path is set beside an inline table that it replaces.
func (r *Result) checkNoConfigPath(name string, inline *merge.Value) {
	configPath := r.Config.Registry().Get("config_path")
	if configPath.Text() == "" {
		return
	}
	failure := Failure{
		Kind: RegistryConflict, Problem: name + " cannot be set together with config_path",
		Help: "move these values into hosts.toml files under config_path; `ctrdlint migrate` can write them",
		Span: inline.Span(), Subject: name, Related: see(configPath.Span(), "config_path"),
		// Only an empty config_path would pass, and one with a slash in it is not empty.
		AnyValue: strings.Contains(configPath.Text(), "/"),
	}
	defect := profile.DefaultPathWithMirrors
	if r.has(defect.Affected) && configPath.Text() == profile.DefaultCertsPath {
		failure.Problem += ", which this release sets by default"
		failure.Help += "; or upgrade to " + defect.Fixed
	}
	r.failPlugin(r.criPart(keys.Images), failure)
}

func (r *Result) checkStreamTLS() {
	server := r.value("plugins", keys.CRI)
	pair, enabled := server.Get("x509_key_pair_streaming"), server.Get("enable_tls_streaming")
	cert, key := pair.Get("tls_cert_file"), pair.Get("tls_key_file")
	written, other := cert, key
	if cert.Text() == "" {
		written, other = key, cert
	}
	switch {
	case written.Text() == "":
	case !enabled.Bool():
		const help = "turn TLS on, or delete the names of the files"
		failure := about(StreamTLS, written, "is set while enable_tls_streaming is off", help)
		failure.Lacks = enabled.Key()
		r.failPlugin(keys.CRI, failure)
	case other.Text() == "":
		const help = "set both tls_cert_file and tls_key_file, or neither"
		failure := about(StreamTLS, written, "is set without "+other.Name(), help)
		failure.Lacks = other.Key()
		r.failPlugin(keys.CRI, failure)
	default:
		file := r.openPair(cert, key)
		if file.fails() {
			r.failPlugin(keys.CRI, file.failure(StreamTLS, pemHelp))
		}
	}
}
