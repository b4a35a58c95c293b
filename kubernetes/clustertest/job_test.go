package clustertest

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/intentd/intentd/intentd/template"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/kubernetes/api"
	"github.com/intentd/intentd/vmtest/harness"
)

const (
	intent = "objective: Count\nenv: [GREETING]\nallow:\n  write: [.]\n  exec: [readable]\n"
	// counter's number is only in the guest's memory.
	counter = `n=0; while :; do n=$((n+1)); echo $n >> count; sleep 0.2; done`
)

// job is a container, and the example Actor with that container's name, grant and workspace.
type job struct {
	*cluster
	*harness.User
	t       *testing.T
	actor   *api.Actor
	changes watch.Interface
}

func (c *cluster) newJob(t *testing.T, name, script string) *job {
	j := &job{cluster: c, User: harness.NewUser(t, intent), t: t, actor: &api.Actor{}}
	j.Env = append(j.Env, "INTENTD_HOME="+c.operator.State)
	j.Intentd("trust").Expect(0)
	j.Must("create", "--name", name)
	c.kubelet.claims.Store(name, j.Workspace)

	must.Pass(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(manifest(t, "actor.example.yaml")[0].Object, j.actor, true))
	spec := &j.actor.Spec
	j.actor.Name, spec.Enforcement.GrantRef.Name, spec.Command = name, name, []string{"sh", "-c", script}
	spec.WorkingDir, spec.Volumes[0].MountPath, spec.Volumes[0].ClaimName = j.Workspace, j.Workspace, name
	return j
}

// exportGrant puts the current epoch's grant in the Actor's Secret, after doing something else meanwhile.
func (j *job) exportGrant(meanwhile ...string) {
	j.Must("grant", "export", j.actor.Name, "-o", "exported")
	if len(meanwhile) > 0 {
		j.Intentd(meanwhile...).Expect(0)
	}
	secret := &corev1.Secret{ObjectMeta: named(j.actor.Name), Data: map[string][]byte{"grant": []byte(j.Read("exported"))}}
	if err := j.admin.Update(j.t.Context(), secret); err != nil {
		must.Pass(j.t, j.admin.Create(j.t.Context(), secret))
	}
}

func (j *job) apply() {
	must.Pass(j.t, j.admin.Create(j.t.Context(), j.actor))
	since := &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: j.actor.ResourceVersion}}
	var err error
	j.changes, err = j.admin.Watch(j.t.Context(), &api.ActorList{}, since, client.MatchingFields{"metadata.name": j.actor.Name})
	must.Pass(j.t, err)
}

func (j *job) patch(spec string) error {
	return j.admin.Patch(j.t.Context(), j.actor.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`)))
}

func (j *job) setSuspend(suspend bool) {
	must.Pass(j.t, j.patch(fmt.Sprintf(`{"suspend": %t}`, suspend)))
}

// await sees every status in turn, up to one with a reason. The Actor may become active only if that is what it waits for.
func (j *job) await(reason template.Reason, pattern string) {
	j.t.Helper()
	for deadline := time.After(harness.Patience); ; {
		wasActive := meta.IsStatusConditionTrue(j.actor.Status.Conditions, api.Active)
		select {
		case change := <-j.changes.ResultChan():
			j.actor = change.Object.(*api.Actor)
		case <-deadline:
			j.t.Fatalf("gave up waiting for %s at %s", reason, j.actor.Status.Why())
		}
		why, active := j.actor.Status.Why(), meta.IsStatusConditionTrue(j.actor.Status.Conditions, api.Active)
		switch {
		case why.Reason == reason && active == (reason == template.Bound) && regexp.MustCompile(pattern).MatchString(why.Message):
			return
		case why.Reason == reason || why.Reason.Final() || active && !wasActive:
			j.t.Fatalf("got %s (active: %t), want %s: %s", why, active, reason, pattern)
		}
	}
}

func (j *job) pods() []corev1.Pod {
	var pods corev1.PodList
	must.Pass(j.t, j.admin.List(j.t.Context(), &pods, client.MatchingLabels{"intentd.io/actor": j.actor.Name}))
	return pods.Items
}

// count returns how far the counter has come. It fails the test if the command has ever started again.
func (j *job) count() int {
	j.t.Helper()
	text, _ := os.ReadFile(j.Path("count"))
	numbers := strings.Fields(string(text))
	for i, number := range numbers {
		if number != fmt.Sprint(i+1) {
			j.t.Fatalf("the command counted %v", numbers)
		}
	}
	return len(numbers)
}

func (j *job) awaitCounting() {
	j.t.Helper()
	from := j.count()
	harness.Eventually(j.t, "the command to count", func() bool { return j.count() > from })
}
