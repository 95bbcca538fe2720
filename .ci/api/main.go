// Api checks that the Go names which a release has shown still work: it compiles
// the release's examples against the present code, and looks up the names in its docs.
// Run it at the top of the repository.
//
//	usage: go run ./.ci/api RELEASED-SOURCE SYSTEM...
package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/doc"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
)

const module = "github.com/guardrun/guardrun"

func publicPackages() []string {
	return []string{"config", "gate", "protected", "roots", "sandbox", "sandbox/policy"}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: go run ./.ci/api RELEASED-SOURCE SYSTEM...")
	}
	if err := errors.Join(compileExamples(os.Args[1], os.Args[2:]), findDocumentedNames(os.Args[1])); err != nil {
		log.Fatal(err)
	}
}

// compileExamples makes each example a program of its own, since the tests beside it
// may use names that were never promised.
func compileExamples(release string, systems []string) error {
	programs, err := os.MkdirTemp(".cache", "examples")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(programs) }()
	var dirs []string
	for _, pkg := range publicPackages() {
		tests, _ := filepath.Glob(filepath.Join(release, pkg, "*_test.go"))
		for _, test := range tests {
			written, err := writeExamples(test, filepath.Join(programs, pkg))
			if err != nil {
				return err
			}
			dirs = append(dirs, written...)
		}
	}
	if len(dirs) == 0 {
		return fmt.Errorf("%s has no examples", release)
	}
	for _, system := range systems {
		vet := exec.Command("go", append([]string{"vet"}, dirs...)...)
		vet.Env = append(os.Environ(), "GOOS="+system)
		if out, err := vet.CombinedOutput(); err != nil {
			return fmt.Errorf("the examples of %s no longer compile for %s: %w\n%s", release, system, err, out)
		}
	}
	fmt.Printf("%s: %d examples compile\n", release, len(dirs))
	return nil
}

// writeExamples writes each example of a test file into a folder below parent.
func writeExamples(test, parent string) (dirs []string, err error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, test, nil, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for _, example := range doc.Examples(file) {
		if example.Play == nil {
			return nil, fmt.Errorf("%s: Example%s is no whole program", test, example.Name)
		}
		var text bytes.Buffer
		dir := "./" + filepath.Join(parent, "Example"+example.Name)
		if err := errors.Join(format.Node(&text, positions, example.Play), os.MkdirAll(dir, 0o755)); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(dir, "main.go"), text.Bytes(), 0o644); err != nil {
			return nil, err
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// findDocumentedNames looks up each `package.Name` and `Type.Member` in the docs.
func findDocumentedNames(release string) error {
	packages := map[string]*types.Package{}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", openExportData)
	for _, dir := range publicPackages() {
		pkg, err := compiled.Import(path.Join(module, dir))
		if err != nil {
			return err
		}
		packages[pkg.Name()] = pkg
	}
	pages, _ := filepath.Glob(filepath.Join(release, "docs", "*.md"))
	quoted := regexp.MustCompile("`([A-Za-z]+)\\.([A-Z][a-z]\\w*)`")
	var errs []error
	var count int
	for _, page := range append(pages, filepath.Join(release, "README.md")) {
		text, err := os.ReadFile(page)
		errs = append(errs, err)
		for _, match := range quoted.FindAllStringSubmatch(string(text), -1) {
			owner, name := match[1], match[2]
			var found bool
			switch {
			case packages[owner] != nil:
				found = packages[owner].Scope().Lookup(name) != nil
			case declaresType(release, owner):
				found = slices.ContainsFunc(slices.Collect(maps.Values(packages)), func(pkg *types.Package) bool { return hasMember(pkg, owner, name) })
			default:
				continue // no Go name, such as NuGet.Config
			}
			if count++; !found {
				errs = append(errs, fmt.Errorf("%s shows %s, which is gone", page, match[0]))
			}
		}
	}
	fmt.Printf("%s: %d names in the docs looked up\n", release, count)
	return errors.Join(errs...)
}

func declaresType(release, name string) bool {
	return slices.ContainsFunc(publicPackages(), func(pkg string) bool {
		files, _ := filepath.Glob(filepath.Join(release, pkg, "*.go"))
		return slices.ContainsFunc(files, func(file string) bool {
			text, _ := os.ReadFile(file)
			return bytes.Contains(text, []byte("\ntype "+name+" "))
		})
	})
}

func openExportData(pkg string) (io.ReadCloser, error) {
	file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", pkg).Output()
	if err != nil {
		return nil, fmt.Errorf("compile %s: %w", pkg, err)
	}
	return os.Open(string(bytes.TrimSpace(file)))
}

func hasMember(pkg *types.Package, typeName, name string) bool {
	owner := pkg.Scope().Lookup(typeName)
	if owner == nil {
		return false
	}
	member, _, _ := types.LookupFieldOrMethod(owner.Type(), true, pkg, name)
	return member != nil
}
