package outside

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

var exportedPackages = []string{
	"tappet/policy", "tappet/discovery", "tappet/discovery/consul", "tappet/xds", "tappet/invoker", "tappet/envoy",
}

// TestEveryTypeInTheAPICanBeNamed follows the exported packages' signatures, and exported fields at any depth.
// Each type of ours that it meets must be declared in one of those packages, or have an alias there.
func TestEveryTypeInTheAPICanBeNamed(t *testing.T) {
	objects := exportedObjects(t)
	w := apiWalker{t: t, nameable: map[*types.TypeName]bool{}, seen: map[*types.TypeName]bool{}}
	for _, object := range objects {
		if _, isType := object.(*types.TypeName); !isType {
			continue
		}
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok {
			w.nameable[named.Obj()] = true
		}
	}
	for _, object := range objects {
		w.walk(object.Type(), object.Pkg().Name()+"."+object.Name())
	}
	if len(w.seen) < 50 {
		t.Errorf("met only %d types, so the walk is broken", len(w.seen))
	}
}

func exportedObjects(t *testing.T) (objects []types.Object) {
	args := append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}"}, exportedPackages...)
	files := map[string]string{}
	for line := range strings.Lines(goCommand(t, testbed.Root(), args...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		files[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[path])
	})
	for _, path := range exportedPackages {
		pkg, err := compiled.Import(path)
		testbed.Must(t, err)
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				objects = append(objects, pkg.Scope().Lookup(name))
			}
		}
	}
	return objects
}

type apiWalker struct {
	t              *testing.T
	nameable, seen map[*types.TypeName]bool
}

// walk checks typ, which a user reaches by path.
func (w apiWalker) walk(typ types.Type, path string) {
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		w.walkNamed(typ, path)
	case *types.Map:
		w.walk(typ.Key(), path)
		w.walk(typ.Elem(), path)
	case interface{ Elem() types.Type }:
		w.walk(typ.Elem(), path)
	case *types.Signature:
		w.walk(typ.Params(), path)
		w.walk(typ.Results(), path)
	case *types.Tuple:
		for variable := range typ.Variables() {
			w.walk(variable.Type(), path)
		}
	case *types.Struct:
		for field := range typ.Fields() {
			w.walkMember(field, path)
		}
	case *types.Interface:
		for method := range typ.Methods() {
			w.walkMember(method, path)
		}
	}
}

func (w apiWalker) walkMember(member types.Object, path string) {
	if member.Exported() {
		w.walk(member.Type(), path+"."+member.Name())
	}
}

func (w apiWalker) walkNamed(typ *types.Named, path string) {
	for argument := range typ.TypeArgs().Types() {
		w.walk(argument, path)
	}
	name := typ.Obj()
	if name.Pkg() == nil || !strings.HasPrefix(name.Pkg().Path(), "tappet/") || w.seen[name] {
		return
	}
	w.seen[name] = true
	if !w.nameable[name] {
		w.t.Errorf("%s uses %s, which needs an exported alias", path, typ)
	}
	w.walk(typ.Underlying(), path)
	// An internal type's methods are for Tappet's own use, and no part of the API.
	if !strings.Contains(name.Pkg().Path(), "/internal/") {
		for method := range typ.Methods() {
			w.walkMember(method, path)
		}
	}
}
