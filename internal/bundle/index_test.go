package bundle

import (
	"strings"
	"testing"
)

func TestBundlesReadTogetherKeepTheirOwnTrust(t *testing.T) {
	read := func(indexes ...Index) (*Index, error) {
		var b Bundle
		for _, x := range indexes {
			carriers, err := x.Carriers()
			if err != nil {
				t.Fatal(err)
			}
			b.Validators = append(b.Validators, carriers...)
		}
		return b.Index()
	}
	private := Index{Name: "private", Rules: []Rule{{Placement: Webhook}}, Webhook: WebhookSettings{TrustedRoot: "ours"}}
	public := Index{Name: "public", Rules: []Rule{{Placement: Webhook}}}
	native := Index{Name: "native", Rules: []Rule{{Placement: Native}}, Webhook: WebhookSettings{TrustedRoot: "unused"}}
	if x, err := read(private, native); err != nil || x.Webhook.TrustedRoot != "ours" || len(x.Rules) != 2 {
		t.Errorf("got %+v, %v", x, err)
	}
	if _, err := read(public, private); err == nil || !strings.Contains(err.Error(), "private and public trust different") {
		t.Errorf("got %v", err)
	}
}
