package rules

import "ctrdlint/lint"

// The error messages that findings cause. Each text stands in the source of the program that prints it, or in its logs.
var (
	noCRIService = lint.Symptom{
		Text: "unknown service runtime.v1", Program: "the kubelet, kubeadm or crictl",
		Otherwise: "Look for \"failed to load plugin\" in containerd's log. The containerd.io package of Docker ships a " +
			"config with cri in disabled_plugins, so check that yours has replaced it and that containerd was " +
			"restarted.",
	}
	runtimeNotRunning = lint.Symptom{
		Text: "container runtime is not running", Program: "kubeadm",
		Otherwise: "The rest of the message says whether containerd is down or only lacks CRI. Its own log has the " +
			"cause.",
	}
	noSocket = lint.Symptom{
		Text: "dial unix <socket>: connect:", Program: "the kubelet, kubeadm or crictl",
		Otherwise: "See whether containerd runs, and whether it listens on that socket: k3s and RKE2 use " +
			"/run/k3s/containerd/containerd.sock.",
	}
	noNetwork = lint.Symptom{
		Text: "cni plugin not initialized", Program: "containerd or the kubelet", Key: "cni",
		Otherwise: "Most often no network add-on is installed yet. Otherwise see whether it writes its file to the " +
			"conf_dir that containerd reads.",
	}
	noCNIPlugin = lint.Symptom{
		Text: `failed to find plugin "<plugin>" in path`, Program: "containerd", Key: "bin_dir",
		Otherwise: "See whether the CNI programs are installed, and whether they lie in one of the folders that the " +
			"message lists.",
	}
	noRuntime = lint.Symptom{
		Text: `no runtime for "<handler>" is configured`, Program: "containerd", Key: "<handler>",
		Otherwise: "If an operator adds the runtime, see whether it has run on this node and whether containerd " +
			"imports its drop-in. containerd reads its config only when it starts.",
	}
	noDefaultRuntime = lint.Symptom{
		Text: "no corresponding runtime configured in `containerd.runtimes`", Program: "containerd", Key: "runtimes",
	}
	noRuntimeType  = lint.Symptom{Text: "container.Runtime.Name must be set", Program: "containerd"}
	badRuntimeName = lint.Symptom{Text: "invalid runtime name", Program: "containerd"}
	noShim         = lint.Symptom{
		Text: "binary not installed", Program: "containerd",
		Otherwise: "See whether the shim that the message names is on the PATH of containerd's unit.",
	}
	oldRuntimeKey = lint.Symptom{
		Text: "only works for runtime io.containerd.runtime.v1.linux", Program: "containerd",
	}
	sandboxRestarts = lint.Symptom{
		Text: "Pod sandbox changed, it will be killed and re-created", Program: "the kubelet", Key: "SystemdCgroup",
		Otherwise: "If the kubelet uses the systemd cgroup driver, runc needs SystemdCgroup = true, which is not the " +
			"default. A restart of the node or a failing network plugin gives the same event.",
	}
	badCgroupPath = lint.Symptom{
		Text: "expected cgroupsPath to be of format", Program: "runc",
		Otherwise: "runc uses the systemd driver, and was given a cgroupfs path. `crictl runp` does that if the pod's " +
			"config has no cgroup_parent.",
	}
	noSandboxImage = lint.Symptom{
		Text: "failed to get sandbox image", Program: "containerd", Key: "sandbox",
		Otherwise: "See whether the node can reach the image that the message names. If that is not the one that you " +
			"set, see whether a later step writes the config again.",
	}
	otherPauseImage = lint.Symptom{
		Text: "of the container runtime is inconsistent with that used by kubeadm", Program: "kubeadm",
		Otherwise: "This is only a warning. With containerd 2.0 kubeadm may show an empty name, and the config is then " +
			"not at fault.",
	}
	unauthorized = lint.Symptom{
		Text: "401 Unauthorized", Program: "containerd", Key: "auth",
		Otherwise: "Test with crictl, since ctr does not read the credentials in CRI's config. Then check the " +
			"credentials themselves, and the pod's imagePullSecrets.",
	}
	accessDenied = lint.Symptom{
		Text:    "pull access denied, repository does not exist or may require authorization",
		Program: "containerd", Key: "auth",
		Otherwise: "Check the name of the image. Test with crictl, since ctr does not read the credentials in CRI's " +
			"config.",
	}
	badAuth          = lint.Symptom{Text: "invalid decoded auth", Program: "containerd"}
	unknownAuthority = lint.Symptom{
		Text: "x509: certificate signed by unknown authority", Program: "containerd", Key: "registry",
		Otherwise: "See whether the node has the CA of the host that the message names. ctr reads certs.d only with " +
			"--hosts-dir.",
	}
	plainHTTP = lint.Symptom{
		Text: "server gave HTTP response to HTTPS client", Program: "containerd", Key: "registry",
		Otherwise: "A registry without TLS needs a mirror or a hosts.toml with its http:// address, under the name and " +
			"port that the image has. ctr reads neither without flags.",
	}
	badHostsFile       = lint.Symptom{Text: "failed to decode hosts.toml", Program: "containerd"}
	unreadableCA       = lint.Symptom{Text: "unable to read CA cert", Program: "containerd"}
	unreadableInlineCA = lint.Symptom{Text: "failed to load CA file", Program: "containerd"}
	registryKeysClash  = lint.Symptom{
		Text: "cannot be set when `config_path` is provided", Program: "containerd",
	}
	noUnpackPlatform = lint.Symptom{Text: "no unpack platforms defined", Program: "containerd"}
	noSnapshotter    = lint.Symptom{
		Text: "failed to find snapshotter", Program: "containerd",
		Otherwise: "`ctr plugins ls` shows whether the snapshotter has loaded. One that the host's file system cannot " +
			"carry is skipped.",
	}
	blockedPull = lint.Symptom{
		Text: "blocked pull of", Program: "containerd",
		Otherwise: "An image verifier has refused the image. The message gives its reason.",
	}
	unreadableTOML = lint.Symptom{
		Text: "failed to load TOML", Program: "containerd",
		Otherwise: "A file that was saved as UTF-16, as PowerShell does by default, fails in this way too.",
	}
	undecodableTOML = lint.Symptom{Text: "failed to unmarshal TOML", Program: "containerd"}
	shortPluginName = lint.Symptom{Text: "expect io.containerd.x.vx", Program: "containerd"}
	dropInTooNew    = lint.Symptom{
		Text: "higher than root config version", Program: "containerd",
		Otherwise: "NVIDIA's toolkit can write such a drop-in at run time, so look at the files on the node itself.",
	}
	versionTooNew = lint.Symptom{
		Text: "expected containerd config version equal to or less than", Program: "containerd",
	}
	versionUnsupported = lint.Symptom{Text: "is not supported, the max version is", Program: "containerd"}
	ignoredKey         = lint.Symptom{Text: "Ignoring unknown key in TOML", Program: "containerd"}
	deprecatedKey      = lint.Symptom{Text: "is deprecated since containerd", Program: "containerd"}
	noListener         = lint.Symptom{
		Text: "failed to get listener for", Program: "containerd",
		Otherwise: "See whether another program has the port, and whether the host has the address.",
	}
	requiredPluginAbsent = lint.Symptom{Text: "required plugin <plugin> not included", Program: "containerd"}
	requiredPluginFails  = lint.Symptom{Text: "load required plugin", Program: "containerd"}
	badBaseSpec          = lint.Symptom{Text: "base OCI spec", Program: "containerd"}
	halfStreamPair       = lint.Symptom{Text: "must set X509KeyPairStreaming", Program: "containerd"}
	noSandboxer          = lint.Symptom{Text: "failed to get sandbox controller", Program: "containerd"}
	noCDIDevice          = lint.Symptom{
		Text: "CDI device injection failed", Program: "containerd",
		Otherwise: "See whether the device's driver has written its spec to one of the cdi_spec_dirs.",
	}
	untrustedRefused = lint.Symptom{Text: "untrusted workload with", Program: "containerd"}
	forbiddenSysctl  = lint.Symptom{Text: "forbidden sysctl:", Program: "the kubelet"}
	noRuntimeClass   = lint.Symptom{
		Text: `pod rejected: RuntimeClass "<class>" not found`, Program: "the API server",
	}
	badKubeletConfig = lint.Symptom{
		Text: "failed to load kubelet config file", Program: "the kubelet",
		Otherwise: "kubeadm writes that file only when the node joins, so the kubelet fails in this way until then.",
	}
	twoCommands = lint.Symptom{Text: "has more than one ExecStart= setting", Program: "systemd"}
)
