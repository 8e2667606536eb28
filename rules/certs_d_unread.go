package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomledit"
	"ctrdlint/lint"
)

var certsDUnread = &lint.Rule{
	ID:       "certs-d-unread",
	Severity: lint.Error,
	Summary:  "Nothing reads a certs.d directory",
	Explanation: "Up to 2.1 CRI reads no such directory unless `config_path` names it, and later releases read none " +
		"while inline `mirrors` are set. The transfer plugin's own `config_path` has no effect on CRI's pulls.",
	Avoid: "# With certs.d/docker.io/hosts.toml beside it\nversion = 2",
	Prefer: `version = 2

[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.UnknownAuthority, symptom.PlainHTTP},
	Fixes:    remedy.By(remedy.NameCertsDir),
	Run: func(pass *lint.Pass) {
		configPath, transferPath := pullerOf(pass).ConfigPath, settingsOf(pass).Get(keys.Transfer, "config_path")
		if !usesCRI(pass) || configPath == nil || pass.Result.Windows && configPath.Text() != "" {
			return
		}
		named := strings.Split(configPath.Text(), ":")
		advice, reported := newAdviser(pass), false
		for _, root := range certsOf(pass) {
			files := filesIn(pass, root)
			if len(files) == 0 || slices.ContainsFunc(named,
				func(dir string) bool { return dir != "" && path.Join("/", dir) == root.Path }) {
				continue
			}
			finding := lint.Finding{
				Message: fmt.Sprintf("pulls never read %s, because CRI's config_path is %s", root.Path,
					spellSetting(pass, configPath)),
				Span: files[0], Subject: root.Path,
				Help: fmt.Sprintf("set config_path = %q %s", root.Path, whereConfigPathGoes(pass)),
				Related: slices.Concat(see(configPath.Span(), "CRI's config_path is set here"),
					see(placeOfSet(transferPath), "this config_path belongs to the transfer plugin, and not to CRI")),
				AnyValue: true, Lacks: lacking(configPath), Follows: lostTo(pass, configPath),
			}
			if mirrors := settingsOf(pass).Registry().Get("mirrors"); len(mirrors.Members()) > 0 {
				finding.Related = append(finding.Related, see(mirrors.Span(), "inline mirrors")...)
				finding.Help += ", and move the inline mirrors there"
			} else if file := homeOfConfigPath(pass); file != nil {
				key := keys.In(namesVersionOf(pass, file), configPath.Key())
				advice.try(&finding, file, func(editor *tomledit.File) { editor.Set(key, root.Path) })
			}
			reported = true
			pass.Report(finding)
		}
		if !reported && transferPath.Text() != "" && placeOfSet(configPath).IsZero() && len(certsOf(pass)) == 0 {
			finding := about(pass, transferPath, "has no effect on the pulls of CRI",
				"for Kubernetes, set config_path "+whereConfigPathGoes(pass)+" too")
			finding.Severity, finding.Lacks, finding.Follows = lint.Warning, lacking(configPath), lostTo(pass, configPath)
			pass.Report(finding)
		}
	},
}
