package project

import (
	"path/filepath"

	"tappet/internal/source"
)

// decoder reads a tappet.yaml or a tests.yaml. It collects the names that the file refers to, to check them at the end.
type decoder struct {
	source.Decoder
	// dir is where the paths of files that it reads start, and files lists those.
	dir   string
	files []string
	// pins and steps are the tags and functions that functions refer to. They are checked once all are known.
	pins, steps []reference
	// So are functions' tenants, the keys of their names, their costs, and the functions and tags that the gateway
	// names.
	tenants             []reference
	nameKeys            []reference
	costs               []writtenCost
	routed, gatewayTags []*source.Node
	triggerZones        []*source.Node
	// stickies are the keys "sticky", which are checked against the script.
	stickies []reference
	// sources is by function.
	sources map[string]Sources
	// team is empty for the main project. isShared says that there are other projects.
	team     string
	isShared bool
	// unreadKeys has an error for each gateway key that this machine lacks.
	unreadKeys source.Diagnostics
	// mentions are the names that tests use.
	mentions []mention
	// groups holds the first spelling of each zone and set.
	groups map[lookalike]*source.Node
}

// reference is a name that a function uses.
type reference struct {
	function string
	name     *source.Node
}

// root returns the file's one mapping, or nil.
func (d *decoder) root(file source.File, example string) *source.Node {
	root := d.Document(file, example, filepath.Base(file.Name)+" holds one document")
	if root != nil && root.Kind != source.Mapping {
		d.Errorf(root.Pos, example, "expected a mapping, found %s", root)
		return nil
	}
	return root
}
