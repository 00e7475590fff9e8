package kubernetes

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// callTimeout bounds each call but a watch and a stream.
const callTimeout = 15 * time.Second

// cluster is one namespace. It knows only the core API group: the generated clients would link every other.
type cluster struct {
	rest       *rest.Config
	client     *rest.RESTClient
	parameters runtime.ParameterCodec
	namespace  string
}

func (c *Config) loadingRules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = c.Kubeconfig, nil
	return rules
}

// credentialFiles lists the kubeconfigs that exist, and the keys and tokens that they name.
func (c *Config) credentialFiles() (files []string) {
	rules := c.loadingRules()
	loaded, err := rules.Load()
	if err != nil {
		return nil // Health says why.
	}
	for _, user := range loaded.AuthInfos {
		for _, name := range []string{user.LocationOfOrigin, user.ClientKey, user.TokenFile} {
			if absolute, err := filepath.Abs(name); name != "" && err == nil {
				files = append(files, absolute)
			}
		}
	}
	return files
}

var errNoCredentials = errors.New("there is no kubeconfig, and this is not a pod with a service account")

func connect(config Config) (_ *cluster, err error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(config.loadingRules(), &clientcmd.ConfigOverrides{
		CurrentContext: config.Context, Context: clientcmdapi.Context{Namespace: config.Namespace},
	})
	c := &cluster{}
	if c.rest, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, errNoCredentials
	} else if err != nil {
		return nil, err
	}
	if c.namespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	c.parameters = runtime.NewParameterCodec(scheme)
	c.rest.APIPath, c.rest.GroupVersion = "/api", &corev1.SchemeGroupVersion
	c.rest.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	c.rest.UserAgent, c.rest.QPS = "bulkhead-kubernetes", -1 // The server's own flow control is the judge.
	if c.client, err = rest.RESTClientFor(c.rest); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *cluster) request(verb, resource string, options runtime.Object) *rest.Request {
	return c.client.Verb(verb).Namespace(c.namespace).Resource(resource).VersionedParams(options, c.parameters)
}

func (c *cluster) create(ctx context.Context, pod *corev1.Pod, options metav1.CreateOptions) (*corev1.Pod, error) {
	made := &corev1.Pod{}
	return made, c.request("POST", "pods", &options).Timeout(callTimeout).Body(pod).Do(ctx).Into(made)
}

func (c *cluster) list(ctx context.Context, resource string, options metav1.ListOptions, into runtime.Object) error {
	return c.request("GET", resource, &options).Timeout(callTimeout).Do(ctx).Into(into)
}

// remove grants no grace: nothing in a pod needs any, and its agent has ended or will as soon as it has no stream.
func (c *cluster) remove(ctx context.Context, name string) error {
	options := &metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
	err := c.request("DELETE", "pods", options).Name(name).Timeout(callTimeout).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
