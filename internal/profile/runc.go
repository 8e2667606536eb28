package profile

// RuncType is the runtime_type of the shim that containerd ships.
const RuncType = "io.containerd.runc.v2"

var runcOptions = []struct {
	releases Range
	field    Field
}{
	{"1.6+", Field{Name: "BinaryName", Default: ""}},
	{"1.6+", Field{Name: "CriuImagePath", Default: ""}},
	{"1.6-1.7", Field{Name: "CriuPath", Default: ""}},
	{"1.6+", Field{Name: "CriuWorkPath", Default: ""}},
	{"1.6+", Field{Name: "IoGid", Kind: Int, Default: int64(0)}},
	{"1.6+", Field{Name: "IoUid", Kind: Int, Default: int64(0)}},
	{"1.6+", Field{Name: "NoNewKeyring", Kind: Bool, Default: false}},
	{"1.6+", Field{Name: "NoPivotRoot", Kind: Bool, Default: false}},
	{"1.6+", Field{Name: "Root", Default: ""}},
	{"1.6+", Field{Name: "ShimCgroup", Default: ""}},
	{"1.6+", Field{Name: "SystemdCgroup", Kind: Bool, Default: false}},
	{"1.7.25+", Field{Name: "TaskApiAddress", Default: ""}},
	{"1.7.25+", Field{Name: "TaskApiVersion", Kind: Int, Default: int64(0)}},
}

// runcOptionsOf returns the struct into which the options of a RuncType runtime are decoded for each pod.
func runcOptionsOf(version Version) *Field {
	options := &Field{Name: "options", Kind: Struct}
	for i := range runcOptions {
		if option := &runcOptions[i]; option.releases.Contains(version) {
			options.Members = append(options.Members, &option.field)
		}
	}
	return options
}
