// Package analyzer checks at compile time that a function which calls within.Declare stays within its declaration.
//
// It summarises what each function can do: all that it mentions counts as called, so closures, method values, go and
// defer need no rules of their own, and a value's methods count as called once it is put in an interface. That leaves
// only code that comes in from outside the declared function, through a parameter or a package variable, and that
// is refused. Summaries cross packages as facts.
package analyzer

import (
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

const withinPath = "github.com/intentd/intentd/refine/within"

// Analyzer is the check, for go vet or any other driver.
var Analyzer = &analysis.Analyzer{
	Name:      "within",
	Doc:       "check that each crossing stays within its function's declaration",
	Run:       run,
	FactTypes: []analysis.Fact{(*summary)(nil)},
}

// checker holds one package's analysis.
type checker struct {
	pass      *analysis.Pass
	summaries map[*types.Func]*summary
	// readers has, for each function, those whose summaries were made from its summary.
	readers map[*types.Func]map[*ssa.Function]bool

	carries map[types.Type]bool
	hooks   map[types.Type][]*types.Func
}

func run(pass *analysis.Pass) (any, error) {
	module := ""
	if pass.Module != nil {
		module = pass.Module.Path
	}
	if needsNoSummaries(pass.Pkg.Path(), module) {
		return nil, nil
	}
	c := &checker{
		pass: pass, summaries: map[*types.Func]*summary{}, readers: map[*types.Func]map[*ssa.Function]bool{},
		carries: map[types.Type]bool{}, hooks: map[types.Type][]*types.Func{},
	}
	functions, initializer := c.build()
	everything := withNested(append(functions, initializer))

	for _, function := range everything {
		c.readBoundaries(function)
	}
	c.summarize(functions)
	for _, function := range everything {
		c.judge(function)
	}
	for object, found := range c.summaries {
		if object.Pkg() == pass.Pkg && (object.Exported() || object.Signature().Recv() != nil) {
			pass.ExportObjectFact(object, found)
		}
	}
	return nil, nil
}

// build makes the SSA form itself. Requiring the shared pass would build it for the standard library too.
func (c *checker) build() (functions []*ssa.Function, initializer *ssa.Function) {
	program := ssa.NewProgram(c.pass.Fset, 0)
	for _, imported := range c.pass.Pkg.Imports() {
		program.CreatePackage(imported, nil, nil, true)
	}
	built := program.CreatePackage(c.pass.Pkg, c.pass.Files, c.pass.TypesInfo, false)
	built.Build()
	for _, file := range c.pass.Files {
		for _, object := range declaredFunctions(c.pass.TypesInfo, file) {
			if function := program.FuncValue(object); function != nil {
				functions = append(functions, function)
			}
		}
	}
	return functions, built.Func("init")
}

// summarize repeats until recursion adds nothing. Summaries only grow, and are bounded.
func (c *checker) summarize(functions []*ssa.Function) {
	unsummarized := map[*types.Func]*ssa.Function{}
	for _, function := range functions {
		if object := objectOf(function); c.summaries[object] == nil {
			c.summaries[object], unsummarized[object] = &summary{}, function
		}
	}
	queue, queued := calleesFirst(functions, unsummarized), map[*ssa.Function]bool{}
	for _, function := range queue {
		queued[function] = true
	}
	for ; len(queue) > 0; queue = queue[1:] {
		function := queue[0]
		queued[function] = false
		object := objectOf(function)
		if !c.summaries[object].absorb(c.walk(function)) {
			continue
		}
		for _, reader := range inSourceOrder(c.readers[object]) {
			if !queued[reader] {
				queue, queued[reader] = append(queue, reader), true
			}
		}
	}
}

// calleesFirst takes the wanted functions out of the map, each after those that it mentions. In that order only
// recursion, or a method that is reached through an interface, makes a summary grow twice.
func calleesFirst(functions []*ssa.Function, wanted map[*types.Func]*ssa.Function) (order []*ssa.Function) {
	var visit func(object *types.Func)
	visit = func(object *types.Func) {
		root := wanted[object.Origin()]
		if root == nil {
			return
		}
		delete(wanted, object.Origin())
		for _, function := range withNested([]*ssa.Function{root}) {
			for instruction := range instructions(function) {
				for _, operand := range instruction.Operands(nil) {
					if callee, _ := namedFunction(*operand); callee != nil {
						visit(callee)
					}
				}
			}
		}
		order = append(order, root)
	}
	for _, function := range functions {
		visit(objectOf(function))
	}
	return order
}

// summaryOf returns nil for a function that nothing is known of.
func (c *checker) summaryOf(function *types.Func) *summary {
	function = function.Origin()
	found, known := c.summaries[function]
	if known || function.Pkg() == c.pass.Pkg {
		return found
	}
	if found = standardSummary(function); found == nil {
		if found = new(summary); !c.pass.ImportObjectFact(function, found) {
			found = nil
		}
	}
	if found != nil {
		c.summaries[function] = found
	}
	return found
}
