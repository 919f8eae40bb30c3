package kube

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"
)

const (
	tokenLife = 15 * time.Minute
	// A node's name may be too long for a label's value, so it goes in an annotation.
	tokenLabel      = "slipway/join-token"
	tokenAnnotation = "slipway/node"
)

// MintToken makes a short-lived token with which one node can join.
func MintToken(ctx context.Context, client kubernetes.Interface, node string) (string, error) {
	token, err := bootstraputil.GenerateBootstrapToken()
	if err != nil {
		return "", err
	}
	id, secret, _ := strings.Cut(token, ".")
	_, err = client.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:        bootstraputil.BootstrapTokenSecretName(id),
			Labels:      map[string]string{tokenLabel: "true"},
			Annotations: map[string]string{tokenAnnotation: node},
		},
		Type: bootstrapapi.SecretTypeBootstrapToken,
		StringData: map[string]string{
			bootstrapapi.BootstrapTokenIDKey:               id,
			bootstrapapi.BootstrapTokenSecretKey:           secret,
			bootstrapapi.BootstrapTokenExpirationKey:       time.Now().Add(tokenLife).UTC().Format(time.RFC3339),
			bootstrapapi.BootstrapTokenUsageAuthentication: "true",
			bootstrapapi.BootstrapTokenExtraGroupsKey:      "system:bootstrappers:kubeadm:default-node-token",
		},
	}, metav1.CreateOptions{})
	return token, err
}

// RevokeTokens deletes every token that was minted for a node, by this attempt or an earlier one.
func RevokeTokens(ctx context.Context, client kubernetes.Interface, node string) error {
	secrets := client.CoreV1().Secrets(metav1.NamespaceSystem)
	list, err := secrets.List(ctx, metav1.ListOptions{LabelSelector: tokenLabel})
	if err != nil {
		return err
	}
	for _, secret := range list.Items {
		if secret.Annotations[tokenAnnotation] != node {
			continue
		}
		if err := secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}
