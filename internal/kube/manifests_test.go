package kube

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"ctrdlint/merge/source"
)

func read(t *testing.T, text string) *Manifests {
	t.Helper()
	manifests, err := ReadManifests([]*source.File{{Name: "a.yaml", Data: []byte(text)}}, nil)
	if err != nil || len(manifests.Problems) > 0 {
		t.Fatalf("error %v, problems %v", err, manifests.Problems)
	}
	return manifests
}

func TestEveryWorkloadKind(t *testing.T) {
	const pod = "{spec: {runtimeClassName: vm}}"
	manifests := read(t, strings.ReplaceAll(`{apiVersion: v1, kind: Pod, spec: {runtimeClassName: vm}}
--- {apiVersion: v1, kind: PodTemplate, template: POD}
--- {apiVersion: v1, kind: ReplicationController, spec: {template: POD}}
--- {apiVersion: batch/v1, kind: Job, spec: {template: POD}}
--- {apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: POD}}}}
--- {apiVersion: apps/v1, kind: DeploymentList, items: [{spec: {template: POD}}]}
--- {apiVersion: v1, kind: List, items: [
  {apiVersion: apps/v1, kind: DaemonSet, spec: {template: POD}},
  {apiVersion: apps/v1, kind: StatefulSet, spec: {template: POD}},
  {apiVersion: apps/v1, kind: ReplicaSet, spec: {template: POD}},
  {apiVersion: batch.example.com/v1, kind: Job, spec: {template: POD}}]}
--- [a list]
--- {apiVersion: v1, kind: Service}
`, "POD", pod))
	var got []string
	for _, w := range manifests.Workloads {
		got = append(got, fmt.Sprintf("%s:%d", w.Kind, w.RuntimeClass.Span.Line()))
	}
	const want = "Pod:1 PodTemplate:2 ReplicationController:3 Job:4 CronJob:5 Deployment:6 DaemonSet:8 StatefulSet:9 " +
		"ReplicaSet:10"
	if strings.Join(got, " ") != want {
		t.Errorf("got %v", got)
	}
}

func TestAWorkloadHoldsItsOwnPlacesOnly(t *testing.T) {
	workloads := read(t, `kind: PodList
items:
  - spec: &shared {hostNetwork: true}
  - spec: *shared
`).Workloads
	for i, w := range workloads {
		if other := workloads[1-i]; !w.HostNetwork.On || !w.Holds(w.HostNetwork.Span) || other.Holds(w.HostNetwork.Span) {
			t.Errorf("workload %d has hostNetwork at %s", i, w.HostNetwork.Span)
		}
	}
}

func TestASharedFileIsParsedOnce(t *testing.T) {
	files := []*source.File{{Data: []byte("kind: Pod")}}
	var cache sync.Map
	first, _ := ReadManifests(files, &cache)
	second, _ := ReadManifests(files, &cache)
	if first.Workloads[0] != second.Workloads[0] {
		t.Error("the second reading made a workload of its own")
	}
}

func FuzzReadManifests(f *testing.F) {
	f.Add("kind: List\nitems:\n- &p {kind: Pod, spec: {hostIPC: on, securityContext: {sysctls: [{name: a/b.c, value: " +
		"1}, 3]}}}\n- *p\n")
	f.Fuzz(func(t *testing.T, text string) {
		manifests, _ := readManifest(&source.File{Data: []byte(text)})
		for _, w := range manifests.Workloads {
			for _, sysctl := range w.Sysctls {
				if (&Kubelet{}).Judge(w, sysctl); sysctl.Name.Span.IsZero() {
					t.Errorf("%q has no place", sysctl.Name.Text)
				}
			}
		}
	})
}
