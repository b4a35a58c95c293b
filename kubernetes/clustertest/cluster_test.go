// Package clustertest runs the controller against a real kube-apiserver and etcd, and its actors in real guests.
package clustertest

import (
	"bytes"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/kubernetes/api"
	"github.com/intentd/intentd/vmtest/harness"
)

const (
	namespace  = "intentd"
	controller = "intentd-controller"
)

// TestMain moves to the repository's root, so that the harness builds intentd as the workspace does.
func TestMain(m *testing.M) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		log.Fatal("these tests need kube-apiserver, etcd and the controller: run `make test-fleet`")
	}
	if err := os.Chdir("../.."); err != nil {
		log.Fatal(err)
	}
	controllerlog.SetLogger(logr.Discard())
	api.AddToScheme(scheme.Scheme)
	harness.Main(m)
}

// cluster has the shipped manifests applied, a server, and a controller with no more rights than they give it.
type cluster struct {
	admin client.WithWatch
	// kubeconfig is the controller's.
	kubeconfig string
	controller *harness.Process
	kubelet    *kubelet

	// operator's state folder is the server's.
	operator *harness.User
	url      string
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func newCluster(t *testing.T) *cluster {
	plane := &envtest.Environment{
		UseExistingCluster: new(false), CRDDirectoryPaths: []string{"kubernetes/deploy/crd.yaml"}, ErrorIfCRDPathMissing: true,
		ControlPlaneStartTimeout: harness.Patience, ControlPlaneStopTimeout: harness.Patience,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: harness.Patience},
	}
	plane.ControlPlane.GetAPIServer().Configure().Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	t.Cleanup(func() { must.Pass(t, plane.Stop()) })
	config, err := plane.Start()
	must.Pass(t, err)
	c := &cluster{operator: harness.NewUser(t, "")}
	c.admin, err = client.NewWithWatch(config, client.Options{FieldValidation: metav1.FieldValidationStrict})
	must.Pass(t, err)
	for _, object := range append(manifest(t, "deploy/rbac.yaml"), manifest(t, "deploy/controller.yaml")...) {
		must.Pass(t, c.admin.Create(t.Context(), object))
	}

	authority, err := os.ReadFile(c.operator.Certify("127.0.0.1"))
	must.Pass(t, err)
	node := map[string][]byte{"token": []byte(c.operator.Must("token", "create", "--role", "node")), "ca.crt": authority}
	must.Pass(t, c.admin.Create(t.Context(), &corev1.Secret{ObjectMeta: named("intentd-node"), Data: node}))
	_, c.url = c.operator.Serve("127.0.0.1:0", "--lease", "1m")

	token := &authenticationv1.TokenRequest{}
	must.Pass(t, c.admin.SubResource("token").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: named(controller)}, token))
	c.kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	must.Pass(t, clientcmd.WriteToFile(kubeconfig.Config{
		Clusters:  map[string]*kubeconfig.Cluster{"test": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*kubeconfig.AuthInfo{"test": {Token: token.Status.Token}},
		Contexts:  map[string]*kubeconfig.Context{"test": {Cluster: "test", AuthInfo: "test"}}, CurrentContext: "test",
	}, c.kubeconfig))
	c.startController(t)
	c.kubelet = startKubelet(t, c.admin)
	t.Cleanup(func() { c.stopController(t) })
	return c
}

func manifest(t *testing.T, name string) (objects []*unstructured.Unstructured) {
	text, err := os.ReadFile(filepath.Join("kubernetes", name))
	must.Pass(t, err)
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		if err = decoder.Decode(object); errors.Is(err, io.EOF) {
			return objects
		}
		must.Pass(t, err)
		objects = append(objects, object)
	}
}

func (c *cluster) deployment(t *testing.T) corev1.PodSpec {
	deployment := &appsv1.Deployment{ObjectMeta: named(controller)}
	must.Pass(t, c.admin.Get(t.Context(), client.ObjectKeyFromObject(deployment), deployment))
	return deployment.Spec.Template.Spec
}

// startController runs the Deployment's command, with this test's addresses in place of its own.
func (c *cluster) startController(t *testing.T) {
	container := c.deployment(t).Containers[0]
	args := expand(container.Args, map[string]string{"NAMESPACE": namespace})
	cmd := exec.Command(filepath.Join("bin", container.Command[0]), append(args, "--kubeconfig="+c.kubeconfig, "--server="+c.url, "--health=127.0.0.1:0")...)
	cmd.Env, cmd.SysProcAttr = []string{}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	c.controller = c.operator.StartCommand(cmd)
	c.controller.Stderr.Await("Starting workers")
}

func (c *cluster) stopController(t *testing.T) {
	must.Pass(t, c.controller.Cmd.Process.Signal(syscall.SIGTERM))
	result := c.controller.Wait().Expect(0)
	if strings.Contains(result.Stderr, "system:serviceaccount") || t.Failed() {
		t.Errorf("the controller was forbidden something, or the test failed. Its log:\n%s", result.Stderr)
	}
}
