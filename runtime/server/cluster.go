package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/admitc/admitc/internal/bundle"
)

// A cluster is the webhook's access to its API server.
type cluster struct {
	typed      kubernetes.Interface
	dynamic    dynamic.Interface
	authorizer authorizer.UnconditionalAuthorizer
}

// connect returns nil outside a Pod, unless it is given a kubeconfig.
func connect(kubeconfig string) (*cluster, error) {
	config, err := rest.InClusterConfig()
	if kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
	} else if errors.Is(err, rest.ErrNotInCluster) || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	config.QPS, config.Burst = 100, 200
	c := &cluster{}
	if c.typed, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	c.authorizer, err = authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: c.typed.AuthorizationV1(), WebhookRetryBackoff: &wait.Backoff{Steps: 1},
	}.New()
	return c, err
}

// hooksOf reads a bundle's hooks that are in force. Without a cluster there are none.
func (c *cluster) hooksOf(name string) hookSource {
	return func(ctx context.Context) ([]bundle.Hook, error) {
		if c == nil {
			return nil, nil
		}
		client, options := c.typed.AdmissionregistrationV1(), metav1.ListOptions{LabelSelector: bundle.Label + "=" + name}
		validating, err := client.ValidatingWebhookConfigurations().List(ctx, options)
		if err != nil {
			return nil, err
		}
		mutating, err := client.MutatingWebhookConfigurations().List(ctx, options)
		if err != nil {
			return nil, err
		}
		return (&bundle.Bundle{Webhooks: pointers(validating.Items), MutatingWebhooks: pointers(mutating.Items)}).Hooks()
	}
}

func pointers[T any](items []T) []*T {
	list := make([]*T, len(items))
	for i := range items {
		list[i] = &items[i]
	}
	return list
}
