package server

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

func TestBrowsingReachesEachContainerOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		r := f.start()
		console := consoleService{r.containers}
		top := must.Get(r.containers.Create(f.ctx, "Top", f.propose(wide)))
		r.run("Top")
		// All were made in one instant, so that only their ids can order them.
		var delegates []string
		must.Do(r.containers.Store().Update(f.ctx, func(tx *store.Tx) error {
			for i := range 2 * container.BrowsePage {
				c := top
				c.ID, c.Name, c.Parent, c.Objective = fmt.Sprintf("%032x", i), fmt.Sprint("d", i), top.ID, fmt.Sprintf("Ünit %d%% \xff", i)
				must.Do(tx.SaveContainer(c))
				delegates = slices.Insert(delegates, 0, c.Name)
			}
			return nil
		}))

		browse := func(request *apiv1.BrowseRequest, wantPages int, want ...string) {
			t.Helper()
			var got []string
			pages := 0
			for ; pages == 0 || request.Page != ""; pages++ {
				page := must.Get(console.Browse(f.ctx, request))
				for _, branch := range page.Branches {
					got = append(got, branch.Listing.Container.Name)
				}
				request.Page = page.Next
			}
			if pages != wantPages || !slices.Equal(got, want) {
				t.Errorf("%v gave %q on %d pages", request, got, pages)
			}
		}
		browse(&apiv1.BrowseRequest{}, 1, "Top")
		browse(&apiv1.BrowseRequest{Parent: top.ID}, 2, delegates...)
		browse(&apiv1.BrowseRequest{Search: "üNIT"}, 2, delegates...)
		browse(&apiv1.BrowseRequest{Search: " 7%"}, 1, "d7")
		browse(&apiv1.BrowseRequest{Search: top.ID[:8]}, 1, "Top")
		browse(&apiv1.BrowseRequest{Search: "'\x00"}, 1)
		browse(&apiv1.BrowseRequest{Running: true}, 1, "Top")
		browse(&apiv1.BrowseRequest{Running: true, Parent: top.ID}, 1)
		if got := must.Get(console.Browse(f.ctx, &apiv1.BrowseRequest{})).Branches[0]; int(got.Delegates) != len(delegates) || got.Listing.Status != "running" {
			t.Errorf("got %v", got)
		}
		for _, bad := range []*apiv1.BrowseRequest{{Page: "next"}, {Page: "1-\x00"}, {Parent: "Top"}} {
			fails(t, failure(console.Browse(f.ctx, bad)), "the parent must be an id")
		}
	})
}

func TestAnInspectionHasEachEpochsFilesAndTheLatestRefusals(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		const first = "# a remark\noperations: {mail: {object: mail.send, verbs: send, ceilings: {calls: 3}}}"
		const second = "operations: {mail: {object: mail.send, verbs: send, ceilings: {calls: 0}}}"
		r := f.start()
		operator, console := r.client(token.Operator), consoleService{r.containers}
		must.Get(operator.Create(f.ctx, "top", f.propose(first)))
		must.Get(operator.Narrow(f.ctx, "top", f.propose(second), 0))
		holder, _ := r.run("top")
		if bytes.Contains(holder.Grant().Signed, []byte("a remark")) {
			t.Error("the file's text is in the grant")
		}
		policy := must.Get(refine.Compile(holder.Grant().Authority))
		for i := range container.InspectedRefusals + 1 {
			holder.Refused(policy.Refine(refine.Access{Key: refine.Write, Path: fmt.Sprint(f.workspace, "/", i)}))
		}
		must.Do(holder.Close(0, ""))
		must.Get(operator.Revoke(f.ctx, "top", "", 0))

		last := must.Get(console.Inspect(f.ctx, &apiv1.InspectRequest{Ref: "top"}))
		if last.Epoch != 2 || len(last.Epochs) != 3 || len(last.Files) != 2 || last.Files[0].Text != "objective: Work\n"+second {
			t.Fatalf("got epoch %d, %v and %v", last.Epoch, last.Epochs, last.Files)
		}
		if len(last.Budgets) != 1 || last.Budgets[0].Limit != "0" || last.Budgets[0].Share != 1 {
			t.Errorf("got the budgets %v", last.Budgets)
		}
		latest := last.Refusals[0].Latest.Refusal
		if len(last.Refusals) != container.InspectedRefusals || last.Refused != container.InspectedRefusals+1 ||
			latest.Target != fmt.Sprint(f.workspace, "/", container.InspectedRefusals) || latest.Source != last.Files[1].Source {
			t.Errorf("got %d of %d refusals, from %v on", len(last.Refusals), last.Refused, latest)
		}
		if old := must.Get(console.Inspect(f.ctx, &apiv1.InspectRequest{Ref: "top", Epoch: 1})); len(old.Files) != 1 || old.Files[0].Text != "objective: Work\n"+first {
			t.Errorf("epoch 1 has %v", old.Files)
		}
		fails(t, failure(console.Inspect(f.ctx, &apiv1.InspectRequest{Ref: "top", Epoch: 3})), "at epochs 1 to 2, not at 3")
	})
}
