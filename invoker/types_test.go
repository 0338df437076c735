package invoker

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"
)

// A type that is reachable from the API, and that has no alias, cannot be named outside the module.
func TestInternalTypesInTheAPIHaveAliases(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "types.go", nil, 0)
	must(t, err)
	aliased := map[string]bool{}
	for node := range ast.Preorder(file) {
		if alias, ok := node.(*ast.TypeSpec); ok {
			target := alias.Type.(*ast.SelectorExpr)
			aliased[target.X.(*ast.Ident).Name+"."+target.Sel.Name] = true
		}
	}
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		if seen[typ] || typ.PkgPath() != "" && !strings.HasPrefix(typ.PkgPath(), "tappet/") {
			return
		}
		seen[typ] = true
		if strings.Contains(typ.PkgPath(), "/internal/") && !aliased[typ.String()] {
			t.Errorf("%s needs an alias in types.go", typ)
		}
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if field.IsExported() {
					visit(field.Type)
				}
			}
		case reflect.Func:
			for in := range typ.Ins() {
				visit(in)
			}
			for out := range typ.Outs() {
				visit(out)
			}
		}
	}
	visit(reflect.TypeOf(New))
	visit(reflect.TypeFor[Offer]())
	for method := range reflect.TypeFor[*Invoker]().Methods() {
		visit(method.Type)
	}
}
