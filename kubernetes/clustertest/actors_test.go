package clustertest

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/intentd/intentd/intentd/template"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

func TestCluster(t *testing.T) {
	c := newCluster(t)
	t.Run("ActorIsActiveOnlyWhileACurrentGrantIsBound", func(sub *testing.T) {
		j := c.newJob(sub, "life", counter)
		j.apply()
		j.await(template.GrantMissing, "there is no grant")
		j.Write("narrower.yaml", intent+"deny:\n  read: [./secret]\n")
		j.Intentd("trust", "-f", "narrower.yaml").Expect(0)
		j.exportGrant("narrow", "life", "-f", "narrower.yaml")
		j.await(template.GrantStale, "it is of epoch 1, and life is at epoch 2")
		if j.count() > 0 {
			sub.Fatal("the command ran with no current grant")
		}
		j.exportGrant()
		j.await(template.Bound, "")
		j.awaitCounting()

		c.stopController(t)
		j.setSuspend(true)
		c.startController(t)
		j.await(template.Suspended, "the guest is saved")
		harness.Eventually(sub, "the Pod to go", func() bool { return len(j.pods()) == 0 })
		j.setSuspend(false)
		j.await(template.Bound, "")
		j.awaitCounting()

		j.Must("revoke", "life", "--reason", "the report is in")
		j.await(template.Revoked, "life was revoked .*: the report is in")
	})
	for name, test := range map[string]func(*cluster, *testing.T){
		"ActorRevokedWhileSuspendedStaysInactive": (*cluster).revokeWhileSuspended,
		"CommandGetsItsWordsAndIsConfined":        (*cluster).confine,
		"SuspensionWithNowhereToKeepItFails":      (*cluster).suspendWithoutState,
		"RemovedPodIsNotReplaced":                 (*cluster).removePod,
		"RefusedSpecsGetAReasonAndNoPod":          (*cluster).refuseSpecs,
		"OnlySuspendCanChange":                    (*cluster).changeSpec,
		"ControllerHasFewRights":                  (*cluster).tryRights,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(c, t)
		})
	}
}

func (c *cluster) revokeWhileSuspended(t *testing.T) {
	j := c.newJob(t, "sleeper", counter)
	j.exportGrant()
	j.apply()
	j.await(template.Bound, "")
	j.awaitCounting()
	j.setSuspend(true)
	j.await(template.Suspended, "the guest is saved")
	asleep := j.count()
	j.Must("revoke", "sleeper", "--reason", "too late")
	j.setSuspend(false)
	j.await(template.Revoked, "too late")
	if j.count() != asleep {
		t.Errorf("it counted from %d to %d after the revocation", asleep, j.count())
	}
}

func (c *cluster) confine(t *testing.T) {
	j := c.newJob(t, "words", `echo "$GREETING $MODE $1 [$INTENTD_TOKEN] $(id -u)" > said; ! echo >> intent.yaml`)
	j.actor.Spec.Command = append(j.actor.Spec.Command, "sh", "$(INTENTD_TOKEN) $$")
	j.actor.Spec.Env, j.actor.Spec.StateClaimName = []template.Variable{{Name: "MODE", Value: "$(TMPDIR)"}}, ""
	j.actor.Spec.Secrets = []template.Secret{{Name: "GREETING", SecretName: "greetings", Key: "en"}}
	must.Pass(t, c.admin.Create(t.Context(), &corev1.Secret{ObjectMeta: named("greetings"), StringData: map[string]string{"en": "hello"}}))
	j.exportGrant()
	j.apply()
	harness.Eventually(t, "the command to end", func() bool {
		must.Pass(t, c.admin.Get(t.Context(), client.ObjectKeyFromObject(j.actor), j.actor))
		return j.actor.Status.Why().Reason.Final()
	})
	if why := j.actor.Status.Why(); why.Reason != template.Completed {
		t.Fatal(why)
	}
	if got := j.Read("said"); got != "hello $(TMPDIR) $(INTENTD_TOKEN) $$ [] 65532\n" {
		t.Errorf("the command said %q", got)
	}
	if log := j.Must("log", "words"); !strings.Contains(log, "refused write "+j.Path("intent.yaml")) {
		t.Errorf("no refusal in\n%s", log)
	}
}

func (c *cluster) suspendWithoutState(t *testing.T) {
	j := c.newJob(t, "stateless", counter)
	j.actor.Spec.StateClaimName = ""
	j.exportGrant()
	j.apply()
	j.await(template.Bound, "")
	j.Must("suspend", "stateless")
	j.await(template.Failed, "no stateClaimName")
}

func (c *cluster) removePod(t *testing.T) {
	j := c.newJob(t, "evicted", counter)
	j.exportGrant()
	j.apply()
	j.await(template.Bound, "")
	must.Pass(t, c.admin.Delete(t.Context(), &j.pods()[0]))
	j.await(template.Failed, "the Pod was removed")
	if pods := j.pods(); len(pods) > 0 {
		t.Errorf("%s took its place", pods[0].Name)
	}
}

func (c *cluster) refuseSpecs(t *testing.T) {
	for name, refused := range map[string]struct {
		change func(*template.Spec)
		reason template.Reason
		says   string
	}{
		"provider":   {func(s *template.Spec) { s.Enforcement.Provider = "none" }, template.UnknownProvider, `"none"`},
		"open":       {func(s *template.Spec) { s.Enforcement.FailClosed = false }, template.FailOpen, "must be true"},
		"nameless":   {func(s *template.Spec) { s.Enforcement.GrantRef.Name = "" }, template.GrantMissing, "grantRef.name"},
		"over-usr":   {func(s *template.Spec) { s.Volumes[0].MountPath = "/srv/../usr/local/" }, template.InvalidSpec, "would cover"},
		"over-state": {func(s *template.Spec) { s.Volumes[0].MountPath = "/var" }, template.InvalidSpec, "would cover"},
		"snapshots":  {func(s *template.Spec) { s.Volumes[0].ClaimName = s.StateClaimName }, template.InvalidSpec, "its own snapshots"},
		"guest":      {func(s *template.Spec) { s.Secrets = []template.Secret{{Name: "INTENTD_GUEST"}} }, template.InvalidSpec, "INTENTD_GUEST"},
		"node-token": {
			func(s *template.Spec) { s.Secrets = []template.Secret{{Name: "LOOT", SecretName: "intentd-node"}} }, template.InvalidSpec, "node's token",
		},
		"sub-path": {func(s *template.Spec) { s.Volumes[0].SubPath = "../x" }, "PodRefused", "subPath"},
		"asleep":   {func(s *template.Spec) { s.Suspend = true }, template.Suspended, "hasn't started"},
	} {
		j := c.newJob(t, name, "true")
		refused.change(&j.actor.Spec)
		j.apply()
		j.await(refused.reason, refused.says)
		if len(j.pods()) > 0 {
			t.Errorf("%s has a Pod", name)
		}
	}
}

func (c *cluster) changeSpec(t *testing.T) {
	j := c.newJob(t, "fixed", "true")
	j.actor.Spec.Enforcement.Provider, j.actor.Spec.StateClaimName = "none", ""
	j.apply()
	must.Pass(t, j.patch(`{"suspend": false}`))
	for change, want := range map[string]string{
		`{"suspend": true}`:                    "suspend needs a stateClaimName",
		`{"enforcement": {"provider": "kap"}}`: "only suspend can change",
		`{"volumes": null}`:                    "only suspend can change",
		`{"env": [{"name": "A"}]}`:             "only suspend can change",
		`{"allow": ["/"]}`:                     "unknown field",
	} {
		if err := j.patch(change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", change, err)
		}
	}
}

func (c *cluster) tryRights(t *testing.T) {
	config, err := clientcmd.BuildConfigFromFlags("", c.kubeconfig)
	must.Pass(t, err)
	own, err := client.New(config, client.Options{})
	must.Pass(t, err)
	ctx, pod := t.Context(), &corev1.Pod{ObjectMeta: named("trial"), Spec: c.deployment(t)}
	must.Pass(t, own.Create(ctx, pod.DeepCopy(), client.DryRunAll))

	elsewhere, privileged := pod.DeepCopy(), pod.DeepCopy()
	elsewhere.Namespace, privileged.Spec.HostPID = "default", true
	for what, err := range map[string]error{
		"read a Secret":          own.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "intentd-node"}, &corev1.Secret{}),
		"list Secrets":           own.List(ctx, &corev1.SecretList{}, client.InNamespace(namespace)),
		"create an Actor":        own.Create(ctx, manifest(t, "actor.example.yaml")[0], client.DryRunAll),
		"create a Pod elsewhere": own.Create(ctx, elsewhere, client.DryRunAll),
		"create a hostPID Pod":   own.Create(ctx, privileged, client.DryRunAll),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("to %s gave %v", what, err)
		}
	}
}
