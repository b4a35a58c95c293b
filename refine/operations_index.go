package refine

import "strings"

// tokenIndex finds, among the declarations that share a token, the few that could concern an action. It may find more,
// and never fewer.
type tokenIndex struct {
	all []*Intent
	// tables is empty when all is short.
	tables []*facetTable
}

// A facet is something that an action must have for a declaration to admit it.
type facet struct {
	of   dimension
	name string
}

type facetTable struct {
	facet
	all     []*Intent
	byValue map[string][]*Intent
	// longest bounds the prefixes of a path that are worth looking up.
	longest int
}

// requirement is met by an action whose facet has one of the values.
type requirement struct {
	facet
	values []string
}

func indexTokens(declared []Intent) map[string]*tokenIndex {
	byToken := map[string]*tokenIndex{}
	objects := map[string][]declaredObject{}
	for at := range declared {
		declaration := &declared[at]
		for _, object := range declaration.Objects() {
			index := byToken[object.Token]
			if index == nil {
				index = &tokenIndex{}
				byToken[object.Token] = index
			}
			if last := len(index.all) - 1; last < 0 || index.all[last] != declaration {
				index.all = append(index.all, declaration)
			}
			objects[object.Token] = append(objects[object.Token], declaredObject{declaration, object})
		}
	}
	for token, index := range byToken {
		if len(index.all) > shortList {
			index.tables = fileByRarestFacet(objects[token])
		}
	}
	return byToken
}

func indexNames(declared []Intent) map[string][]*Intent {
	byName := map[string][]*Intent{}
	for at := range declared {
		byName[declared[at].Name] = append(byName[declared[at].Name], &declared[at])
	}
	return byName
}

type declaredObject struct {
	declaration *Intent
	object      Capability
}

func (d declaredObject) requirements() []requirement {
	var all []requirement
	for _, param := range d.object.Params {
		all = append(all, requirement{facet{objectDimension, param.Name}, []string{param.Value}})
	}
	if d.declaration.Tenant != "" {
		all = append(all, requirement{facet{of: tenantDimension}, []string{d.declaration.Tenant}})
	}
	all = append(all, requirement{facet{of: verbDimension}, d.declaration.Verbs})
	for _, scope := range d.declaration.Scopes {
		if len(scope.Values) > 0 {
			all = append(all, requirement{facet{scopeDimension, scope.Name}, scope.Values})
		}
	}
	return all
}

// fileByRarestFacet files each declaration under the requirement that the fewest others share.
func fileByRarestFacet(objects []declaredObject) []*facetTable {
	type facetValue struct {
		facet
		value string
	}
	shared := map[facetValue]int{}
	for _, object := range objects {
		for _, required := range object.requirements() {
			for _, value := range required.values {
				shared[facetValue{required.facet, value}]++
			}
		}
	}

	var tables []*facetTable
	byFacet := map[facet]*facetTable{}
	for _, object := range objects {
		rarest, fewest := requirement{}, -1
		for _, required := range object.requirements() {
			crowd := 0
			for _, value := range required.values {
				crowd = max(crowd, shared[facetValue{required.facet, value}])
			}
			if fewest < 0 || crowd < fewest {
				rarest, fewest = required, crowd
			}
		}
		table := byFacet[rarest.facet]
		if table == nil {
			table = &facetTable{facet: rarest.facet, byValue: map[string][]*Intent{}}
			byFacet[rarest.facet], tables = table, append(tables, table)
		}
		table.all = append(table.all, object.declaration)
		for _, value := range rarest.values {
			table.byValue[value] = append(table.byValue[value], object.declaration)
			table.longest = max(table.longest, len(value))
		}
	}
	return tables
}

// candidates yields each declaration that could concern the action, some more than once. With partial, what the action
// leaves out may be anything.
func (t *tokenIndex) candidates(action *Action, partial bool, yield func(*Intent) bool) {
	if len(t.tables) == 0 {
		yieldEach(t.all, yield)
	}
	for _, table := range t.tables {
		if !table.candidates(action, partial, yield) {
			return
		}
	}
}

func (t *facetTable) candidates(action *Action, partial bool, yield func(*Intent) bool) (more bool) {
	value, isPath := t.valueIn(action), t.of == objectDimension && t.name == PathParam
	if value == "" && (partial || t.of == scopeDimension) { // An empty list of values lies within any scope.
		return yieldEach(t.all, yield)
	}
	for {
		if len(value) <= t.longest && !yieldEach(t.byValue[value], yield) {
			return false
		}
		if !isPath || value == "/" || value == "." {
			return true
		}
		if slash := strings.LastIndexByte(value, '/'); slash < 0 {
			value = "."
		} else {
			value = value[:max(slash, 1)]
		}
	}
}

func yieldEach(declarations []*Intent, yield func(*Intent) bool) (more bool) {
	for _, declaration := range declarations {
		if !yield(declaration) {
			return false
		}
	}
	return true
}

func (f facet) valueIn(action *Action) string {
	switch f.of {
	case objectDimension:
		value, _ := action.Object.Param(f.name)
		return value
	case verbDimension:
		return action.Verb
	case tenantDimension:
		return action.Tenant
	default:
		if scope := scopeOf(action.Scopes, f.name); scope != nil && len(scope.Values) > 0 {
			return scope.Values[0]
		}
		return ""
	}
}
