package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

var deviceClaimWithoutCDI = &lint.Rule{
	ID:       "device-claim-without-cdi",
	Severity: lint.Warning,
	Summary:  "A Pod claims a device, and CDI is off",
	Explanation: "Dynamic resource allocation hands devices to the runtime as CDI devices. With `enable_cdi = " +
		"false`, the default of 1.7, the container starts without them, and nothing is logged.",
	Avoid: `# For a Pod with resourceClaims
[plugins."io.containerd.cri.v1.runtime"]
enable_cdi = false`,
	Prefer: `[plugins."io.containerd.cri.v1.runtime"]
enable_cdi = true`,
	Releases: "1.6-2.3",
	Run:      checkDeviceClaimWithoutCDI,
}

func checkDeviceClaimWithoutCDI(pass *lint.Pass) {
	enabled := settingsOf(pass).Get(keys.Runtime, "enable_cdi")
	if !usesCRI(pass) || injectsCDI(pass) {
		return
	}
	help := "set enable_cdi = true"
	if enabled == nil {
		help = "upgrade to containerd 1.7 or later, and set enable_cdi = true"
	}
	for _, w := range manifestsOf(pass).Workloads {
		if !w.Claims.IsZero() {
			reportOnNode(pass, fitOf(pass, w), lint.Finding{
				Message: fmt.Sprintf("the containers of %s start without the devices that they claim, because CDI is off", w),
				Help:    help, Span: w.Claims, Subject: w.String(), Related: see(enabled.Span(), "switched off here"),
				Pod: lint.PodEffect{Step: lint.CreateContainer}, Lacks: lacking(enabled), Follows: lostTo(pass, enabled),
			})
		}
	}
}
