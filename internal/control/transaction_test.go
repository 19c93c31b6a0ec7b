package control

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// The service has no database, so a use case that goes on without authorising panics.
func TestEveryUseCaseOfAnOrganisationAuthorisesFirst(t *testing.T) {
	t.Parallel()
	service := New(Dependencies{})
	service.Stopping = func() bool { return false }
	org := reflect.ValueOf(newOrg(service, Identity{}, store.Membership{Rights: store.OnlyRole("no role")}))
	resources := []reflect.Value{org}
	for field, value := range org.Elem().Fields() {
		if field.Name == field.Type.Name() && !field.Anonymous {
			resources = append(resources, value)
		}
	}
	for _, resource := range resources {
		for method, call := range resource.Methods() {
			inputs := slices.Collect(call.Type().Ins())
			if len(inputs) == 0 || inputs[0] != reflect.TypeFor[context.Context]() {
				continue
			}
			t.Run(resource.Type().String()+"."+method.Name, func(t *testing.T) {
				arguments := []reflect.Value{reflect.ValueOf(t.Context())}
				for _, input := range inputs[1:] {
					arguments = append(arguments, sampleOf(input, method.Name))
				}
				results := call.Call(arguments)
				err, _ := results[len(results)-1].Interface().(error)
				if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Kind != Forbidden {
					t.Errorf("got %v", err)
				}
			})
		}
	}
}

func sampleOf(kind reflect.Type, method string) reflect.Value {
	switch kind {
	case reflect.TypeFor[string]():
		if method == "Export" {
			return reflect.ValueOf("csv")
		}
		return reflect.ValueOf(uuid.NewString())
	case reflect.TypeFor[func(store.Feed) error]():
		return reflect.ValueOf(func(store.Feed) error { return nil })
	}
	return reflect.Zero(kind)
}

func TestAnOrganisationReachesTheDatabaseInOnePlace(t *testing.T) {
	t.Parallel()
	// These work before the caller is in an organisation, so there is no role to ask.
	exempt := []string{"Service", "Accounts", "SignOn", "OAuth", "exchange"}
	paths, _ := filepath.Glob("*.go")
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path == "transaction.go" }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok || slices.Contains(exempt, receiverOf(function)) {
				continue
			}
			for node := range ast.Preorder(function) {
				selector, _ := node.(*ast.SelectorExpr)
				name, _ := node.(*ast.Ident)
				if selector != nil && selector.Sel.Name == "db" || name != nil && name.Name == "commit" {
					t.Errorf("%s in %s goes round read and change", function.Name, path)
				}
			}
		}
	}
}

func receiverOf(function *ast.FuncDecl) string {
	if function.Recv != nil {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}
