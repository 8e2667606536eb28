package pod

import (
	"cmp"
	"fmt"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/kube"
	"ctrdlint/internal/registry"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

type image struct {
	Written string `json:"written"`
	// Image is the normal form, or "" if Written is no reference.
	Image       string   `json:"image"`
	Sandbox     bool     `json:"sandbox"`
	Pinned      bool     `json:"pinned"`
	RepoTags    []string `json:"repo_tags"`
	RepoDigests []string `json:"repo_digests"`
	Hosts       []string `json:"hosts"`
	// Fails says that the route to its registry cannot serve the image.
	Fails bool `json:"-"`
}

// unknownDigest stands for the digest that a pull by tag reveals.
const unknownDigest = "sha256:..."

// imagesAndContainers lists each image once, the sandbox's first.
func (p *planner) imagesAndContainers() ([]image, []container, error) {
	pause := p.Settings.SandboxImage()
	first, err := p.image(kube.Setting{Text: pause.Text(), Span: pause.Span()}, lint.RunPodSandbox)
	if err != nil {
		return nil, nil, err
	}
	first.Sandbox = true
	images, containers, listed := []image{first}, []container{}, map[string]bool{}
	for _, own := range p.workload.Containers {
		described, err := p.image(own.Image, lint.PullImage)
		if err != nil {
			return nil, nil, err
		}
		name := cmp.Or(described.Image, described.Written)
		if !listed[name] {
			images, listed[name] = append(images, described), true
		}
		containers = append(containers, container{own.Name, name, pullPolicy(own), own.Init, own.Privileged.On})
	}
	return images, containers, nil
}

// pullPolicy applies the API server's default.
func pullPolicy(own kube.Container) string {
	parsed, err := registry.ParseImage(own.Image.Text)
	if err == nil && (parsed.Tag == "latest" || parsed.Tag == "" && parsed.Digest == "") {
		return cmp.Or(own.PullPolicy, "Always")
	}
	return cmp.Or(own.PullPolicy, "IfNotPresent")
}

// image describes one pull, and records why it would fail at its step.
func (p *planner) image(written kube.Setting, step lint.PodStep) (image, error) {
	described := image{Written: p.shown(written.Text), RepoTags: []string{}, RepoDigests: []string{}, Hosts: []string{}}
	parsed, err := registry.ParseImage(written.Text)
	if err != nil {
		if step == lint.PullImage && !written.IsPlaceholder() { // The sandbox image has a rule of its own.
			message := fmt.Sprintf("the kubelet gives up with InvalidImageName: %q is not a valid image reference", written.Text)
			p.add(failure(step, written.Span, message))
		}
		return described, nil
	}
	described.Image, described.Pinned = parsed.Normal(), p.isPinned(parsed)
	described.RepoDigests = []string{parsed.Name + "@" + cmp.Or(parsed.Digest, unknownDigest)}
	if parsed.Digest == "" {
		described.RepoTags = []string{parsed.Normal()}
	}
	route, err := p.puller.Route(parsed.Domain)
	if err != nil {
		return described, err
	}
	faults := route.Faults(parsed)
	asksNone := slices.ContainsFunc(faults, func(fault registry.Fault) bool {
		return fault.Kind == registry.NoResolver || fault.Kind == registry.NoPuller
	})
	for _, host := range route.Hosts {
		if !asksNone && (host.Resolves || host.Pulls) {
			described.Hosts = append(described.Hosts, p.shown(host.URL))
		}
	}
	for _, obstacle := range slices.Concat(p.faultObstacles(faults, step), p.addressObstacles(route, parsed, step)) {
		described.Fails = described.Fails || obstacle.Stops
		p.add(obstacle)
	}
	return described, nil
}

// faultObstacles uses the check's finding for each fault, or else the fault's own words.
func (p *planner) faultObstacles(faults []registry.Fault, step lint.PodStep) []Obstacle {
	var obstacles []Obstacle
	for _, fault := range faults {
		found := p.ofPulls[placeOf(fault.Span)]
		if found == nil {
			found = &lint.Finding{Span: fault.Span, Message: "the pull fails, because " + fault.Problem, Help: fault.Help}
		}
		obstacles = append(obstacles, Obstacle{step, fault.Stops(p.Target.Complete), found})
	}
	return obstacles
}

// addressObstacles returns the findings about addresses that lead to no registry. They stop the pull only if no
// other host is left to ask first.
func (p *planner) addressObstacles(route registry.Route, pulled registry.Image, step lint.PodStep) []Obstacle {
	var obstacles []Obstacle
	served := false
	for _, host := range route.Hosts {
		isAsked := host.Resolves || host.Pulls && pulled.Digest != ""
		if found := p.ofPulls[placeOf(host.Span)]; found != nil && isAsked {
			obstacles = append(obstacles, Obstacle{Step: step, Finding: found})
		} else if isAsked {
			served = true
		}
	}
	for i := range obstacles {
		obstacles[i].Stops = !served
	}
	return obstacles
}

// isPinned reports whether the configuration names the image in a form that this release pins.
func (p *planner) isPinned(pulled registry.Image) bool {
	pins := append([]*merge.Value{p.Settings.SandboxImage()}, p.Settings.Get(keys.Images, "pinned_images").Members()...)
	return slices.ContainsFunc(pins, func(pin *merge.Value) bool {
		named, err := registry.ParseImage(pin.Text())
		return err == nil && named.Normal() == pulled.Normal() && named.IsPinned(p.Settings.Result.Release)
	})
}
