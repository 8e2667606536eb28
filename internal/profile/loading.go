package profile

import "ctrdlint/internal/syntax/tomldoc"

// Parsers says which releases speak which dialect of TOML.
var Parsers = []struct {
	Releases Range
	Dialect  tomldoc.Dialect
}{{"1.6-1.7", tomldoc.V1}, {"2.0-2.3", tomldoc.V2}, {"2.4+", tomldoc.V24}}

// How releases parse and decode.
const (
	// SkipsUnknownTables: pairs below an unknown top-level header are not checked for repeats.
	SkipsUnknownTables Range = "2.0-2.3"
	// PanicsOnEscapedUnknownKey: reporting an unknown key that holds an escape crashes the decoder.
	PanicsOnEscapedUnknownKey Range = "2.0-2.2"
	// MatchesAnyCase: keys match in any letter case, not in four spellings only.
	MatchesAnyCase Range = "2.0+"
	// ExtendsDefaultMaps: a written map adds to the default one, and does not replace it.
	ExtendsDefaultMaps Range = "2.0+"
	// TakesIntForFloat: an integer is accepted where a float belongs.
	TakesIntForFloat Range = "2.0+"
	// TakesIntForDuration: an integer is accepted as nanoseconds.
	TakesIntForDuration Range = "2.4+"
	// IgnoresEmptyTableForValue: a header with nothing below it may name a key that is not a table.
	IgnoresEmptyTableForValue Range = "2.0-2.3"
	// ReadsArrayAsHeader: a plugin's value is written out and parsed again, so that ["a"] becomes a table header.
	ReadsArrayAsHeader Range = "2.0-2.3"
	// PanicsOnReopenedArray: [[x]] crashes the decoder if another spelling of `plugins` has made x an array.
	PanicsOnReopenedArray Range = "2.0-2.3"
	// TakesTableForList: [x] is read as a list of one where [[x]] belongs.
	TakesTableForList Range = "2.4+"
)

// How releases import and merge.
const (
	// GlobsFromWorkingDir: a pattern is not cleaned, and a relative one starts at the daemon's working directory.
	GlobsFromWorkingDir Range = "1.6.0-1.6.28, 1.7.0-1.7.15"
	// FollowsDefaultImports: the default `imports` is followed unless the main config file has that key.
	FollowsDefaultImports Range = "2.3.9-2.3"
	// ReplacesPlugins: the last file to name a plugin supplies its whole table.
	ReplacesPlugins Range = "1.6-1.7"
	// SeedsGRPCTable: merging starts from a table of the gRPC server plugin, as if a file had written it.
	SeedsGRPCTable Range = "2.3+"
	// DropsRepeatedItems: a top-level list keeps only the first of equal items.
	DropsRepeatedItems Range = "2.0+"
	// PrintsLoadedFiles: the dump's `imports` lists the files that were read.
	PrintsLoadedFiles Range = "1.6-1.7"
	// PrintsUnreadPlugins: the dump repeats the tables of unknown and disabled plugins.
	PrintsUnreadPlugins Range = "2.0+"
)

// How releases treat `version` and plugin names.
const (
	// NamesPluginsByVersion: version 1 knows plugins by short name only, later versions by full name only.
	NamesPluginsByVersion Range = "1.6-1.7"
	// RefusesNewerVersion: a merged version above the release's own is fatal.
	RefusesNewerVersion Range = "1.6.32-1.6, 1.7.17+"
	// LimitsDropInVersion: no file may state a version above the first one stated.
	LimitsDropInVersion Range = "2.3.0-2.3.4"
	// WantsFourPartNames: a plugin name needs four dotted parts, not just one dot.
	WantsFourPartNames Range = "1.6-1.7"
	// WantsNamePrefix: a plugin name must also start with "io.containerd.".
	WantsNamePrefix Range = "1.7"
)

// How releases migrate.
const (
	// MigratesAfterMerging: plugin tables are migrated once, if the merged version is old.
	MigratesAfterMerging Range = "2.0-2.2"
	// MigratesEachFile: every file is taken to the newest version before it is merged.
	MigratesEachFile Range = "2.3+"
	// CopiesWholeCRITable: the old CRI table replaces the runtime plugin's, and does not just add to it.
	CopiesWholeCRITable Range = "2.0.0-2.0.1"
	// DropsStreamKeys: migration loses the streaming server's keys.
	DropsStreamKeys Range = "2.0.0"
	// MigratesBinDir: cni.bin_dir becomes cni.bin_dirs.
	MigratesBinDir Range = "2.1+"
	// MigratesEmptyConfigPath: an empty registry.config_path becomes the default one.
	MigratesEmptyConfigPath Range = "2.2.0-2.2.1"
	// DropsEnableCDI: migration leaves enable_cdi behind.
	DropsEnableCDI Range = "2.4+"
)

// What the daemon fills in as it starts.
const (
	// DerivesTTRPC: with no ttrpc address, address and owner follow the gRPC socket's.
	DerivesTTRPC Range = "1.6-2.2"
	// FillsConfigPath: with no config_path and no mirrors, DefaultCertsPath applies.
	FillsConfigPath Range = "2.2.2+"
)

// DefaultCertsPath is the registry config_path of the releases that have a default one.
const DefaultCertsPath = "/etc/containerd/certs.d:/etc/docker/certs.d"
