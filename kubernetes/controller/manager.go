package controller

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/intentd/intentd/kubernetes/api"
)

// Config is the cluster's administrator's part of every Pod.
type Config struct {
	// Namespace is the one whose Actors are run.
	Namespace string
	// Image has intentd, its guest and QEMU.
	Image string
	// Server is the URL of `intentd serve`. NodeSecret names the Secret with its token and certificate authority.
	Server, NodeSecret string
	// KVMResource, if set, is the device plugin's resource that gives a Pod /dev/kvm.
	KVMResource string
	// HealthAddress, if set, is where /healthz is served.
	HealthAddress string
}

// Run reconciles Actors until ctx ends.
func Run(ctx context.Context, cluster *rest.Config, config Config) error {
	if config.Namespace == "" || config.Image == "" {
		return errors.New("--namespace and --image are required")
	}
	if server, err := url.Parse(config.Server); err != nil || server.Host == "" {
		return fmt.Errorf(`--server is %q: give the URL of "intentd serve", as https://HOST:PORT`, config.Server)
	}
	scheme := runtime.NewScheme()
	api.AddToScheme(scheme)
	ours, err := labels.Parse(actorLabel)
	if err := errors.Join(err, corev1.AddToScheme(scheme)); err != nil {
		return err
	}
	m, err := manager.New(cluster, manager.Options{
		Scheme: scheme, Metrics: metrics.Options{BindAddress: "0"}, HealthProbeBindAddress: config.HealthAddress,
		LeaderElection: true, LeaderElectionID: "intentd-controller", LeaderElectionNamespace: config.Namespace, LeaderElectionReleaseOnCancel: true,
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&api.Actor{}, &corev1.Pod{}}}},
		Cache: cache.Options{
			DefaultNamespaces: map[string]cache.Config{config.Namespace: {}},
			ByObject:          map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: ours}},
		},
	})
	if err != nil {
		return err
	}
	err = builder.ControllerManagedBy(m).For(&api.Actor{}).Owns(&corev1.Pod{}).Complete(&reconciler{config, m.GetClient()})
	if err := errors.Join(err, m.AddHealthzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return m.Start(ctx)
}
