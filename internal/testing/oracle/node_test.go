//go:build external && linux

package oracle

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing/fstest"
	"time"

	"golang.org/x/sys/unix"

	"ctrdlint/merge"
)

// Trial is what to ask of one start of the daemon.
type Trial struct {
	Files fstest.MapFS
	// Hosts are the names that lead to the mock registry.
	Hosts []string
	// Domains are the registries to pull from, and Pods the Pods to run afterwards.
	Domains []string
	Pods    []Pod

	Daemon, Shim, Runc string
}

// Pod is one Pod with one container.
type Pod struct {
	Handler, Image string
	HostNetwork    bool
	// Device is a CDI device for the container, or "".
	Device string
}

// Observed is what a real daemon did in a Trial.
type Observed struct {
	// NoCRI is why nothing could be asked, or "".
	NoCRI string
	Pulls []Pull
	Pods  []PodStart
}

// Pull is how the pulls from one registry went.
type Pull struct {
	// ForTag and ForContent are the hosts that are asked, in order, when none has the answer.
	ForTag, ForContent []Asked
	// Failure is the error of a pull that every host could serve, or "".
	Failure string
}

// PodStart names the first CRI call that fails, with its error. Both are "" if the container runs.
type PodStart struct{ FailsAt, Failure string }

// HasShim reports whether the binary can run pods.
func (b Binary) HasShim() bool {
	_, err := os.Stat(b.shim())
	return err == nil
}

func (b Binary) shim() string {
	daemon, _ := filepath.EvalSymlinks(b.Path)
	return daemon + ".shim"
}

// Try runs a Trial in private namespaces, with only a loopback interface and a cgroup of its own.
func (b Binary) Try(ctx context.Context, trial Trial) (observed Observed, err error) {
	trial.Daemon, trial.Shim, trial.Runc = b.Path, b.shim(), "/usr/sbin/runc"
	if found, err := exec.LookPath("runc"); err == nil {
		trial.Runc = found
	}
	request, err := json.Marshal(trial)
	if err != nil {
		return observed, err
	}
	root, err := os.MkdirTemp("", "oracle")
	if err != nil {
		return observed, err
	}
	defer func() { _ = os.Remove(root) }()
	cgroup, err := newCgroup()
	if err != nil {
		return observed, err
	}
	defer removeCgroup(cgroup)

	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "/proc/self/exe", root)
	command.Args[0], command.Env = nodeRole, []string{roleVariable + "=1"}
	command.Stdin, command.Stderr = bytes.NewReader(request), &stderr
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWCGROUP,
		UseCgroupFD: true, CgroupFD: int(cgroup.Fd()), Pdeathsig: syscall.SIGKILL,
	}
	answer, err := command.Output()
	if err != nil {
		return observed, fmt.Errorf("%w: %s", err, stderr.Bytes())
	}
	return observed, json.Unmarshal(answer, &observed)
}

// newCgroup makes a cgroup below this process's own, in the version 2 hierarchy.
func newCgroup() (*os.File, error) {
	mounted := "/sys/fs/cgroup"
	if _, err := os.Stat(mounted + "/unified"); err == nil {
		mounted += "/unified"
	}
	memberships, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	_, own, _ := strings.Cut("\n"+string(memberships), "\n0::")
	own, _, _ = strings.Cut(own, "\n")
	dir, err := os.MkdirTemp(mounted+own, "ctrdlint-oracle")
	if err != nil {
		return nil, err
	}
	return os.Open(dir)
}

func removeCgroup(cgroup *os.File) {
	_ = cgroup.Close()
	var dirs []string
	_ = filepath.WalkDir(cgroup.Name(), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, name)
		}
		return nil
	})
	for _, dir := range slices.Backward(dirs) {
		_ = os.Remove(dir)
	}
}

// Tools is the folder of the node that holds the daemon, its shim, runc and the test binary.
const Tools = "/.oracle"

// runNode is the first process of the namespaces. When it ends, the kernel ends the daemon and every pod.
func runNode(root string) error {
	var trial Trial
	if err := json.NewDecoder(os.Stdin).Decode(&trial); err != nil {
		return err
	}
	if err := furnish(root, trial); err != nil {
		return err
	}
	registry, err := serveRegistry(trial.Hosts)
	if err != nil {
		return err
	}
	var observed Observed
	client := newClient()
	if err := startDaemon(client); err != nil {
		observed.NoCRI, trial.Domains, trial.Pods = err.Error(), nil, nil
	}
	// Pods go first, so that they find no content on the node.
	for i, pod := range trial.Pods {
		observed.Pods = append(observed.Pods, client.start(pod, i))
	}
	for _, domain := range trial.Domains {
		var pull Pull
		_ = client.pull(domain+"/"+absentImage+":1", nil)
		pull.ForTag = registry.asked("HEAD", absentImage)
		_ = client.pull(domain+"/"+hollowImage+":1", nil)
		pull.ForContent = registry.asked("GET", hollowImage)
		if err := client.pull(domain+"/app:1", nil); err != nil {
			pull.Failure = err.Error()
		}
		observed.Pulls = append(observed.Pulls, pull)
	}
	return json.NewEncoder(os.Stdout).Encode(observed)
}

// furnish builds the node in memory, and makes it the root. runc cannot work in a mere chroot.
func furnish(root string, trial Trial) error {
	if err := errors.Join(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""),
		mount("tmpfs", root)); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	runc, err := os.ReadFile(trial.Runc) // A recent runc refuses to run from a bind mount.
	if err != nil {
		return err
	}
	link := &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(Tools + "/self")}
	files := fstest.MapFS{
		"etc/hosts":       {Data: []byte("127.0.0.1 " + strings.Join(trial.Hosts, "\n127.0.0.1 ") + "\n")},
		"etc/resolv.conf": {Data: []byte("nameserver 127.0.0.1\n")},
		"var/run":         {Mode: fs.ModeSymlink, Data: []byte("../run")},
		"run":             {Mode: fs.ModeDir},
		"tmp":             {Mode: fs.ModeDir},

		Tools + "/runc": link, Tools + "/real-runc": {Data: runc},
		"opt/cni/bin/" + NetworkPlugin: link, "opt/cni/bin/loopback": link,
	}
	for _, tree := range []fstest.MapFS{files, trial.Files} {
		for name, file := range tree {
			err = errors.Join(err, create(filepath.Join(root, name), file))
		}
	}
	err = errors.Join(err,
		os.Chmod(root+Tools+"/real-runc", 0o755), bind(self, root+Tools+"/self"),
		bind(trial.Daemon, root+Tools+"/containerd"), bind(trial.Shim, root+Tools+"/containerd-shim-runc-v2"),
		bindLibraries(root), mount("proc", root+"/proc"), mount("sysfs", root+"/sys"),
		mount("cgroup2", root+"/sys/fs/cgroup"), raiseLoopback())
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		err = errors.Join(err, bind("/dev/"+device, root+"/dev/"+device))
	}
	if err != nil {
		return err
	}
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

// startDaemon returns once CRI answers, or with the reason why it never will.
func startDaemon(client client) error {
	var log bytes.Buffer
	daemon := exec.Command(Tools+"/containerd", "--config", merge.DefaultConfig)
	daemon.Env, daemon.Stderr = []string{"PATH=" + Tools, roleVariable + "=1"}, &log
	if err := daemon.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- daemon.Wait() }()
	for {
		_, err := client.call("RuntimeService/Status", nil)
		if err == nil || strings.Contains(err.Error(), "unknown service") {
			return err
		}
		select {
		case <-exited:
			return fmt.Errorf("containerd exits: %s", log.Bytes()[max(log.Len()-300, 0):])
		case <-time.After(30 * time.Millisecond):
		}
	}
}
