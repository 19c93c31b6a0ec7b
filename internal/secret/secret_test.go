package secret

import (
	"strings"
	"testing"

	"github.com/google/uuid"
)

func ring(t *testing.T, keys ...string) *Keyring {
	t.Helper()
	r, err := ParseKeys(strings.Join(keys, ", "))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestASealedValueOpensOnlyInItsRowAndUnderItsKey(t *testing.T) {
	old, fresh := NewKey(), NewKey()
	sealed := ring(t, old).Seal([]byte("hunter2"), "row 1")
	if plain, err := ring(t, fresh, old).Open(sealed, "row 1"); string(plain) != "hunter2" || strings.Contains(string(sealed), "hunter2") {
		t.Errorf("after a rotation: %q, %v", plain, err)
	}
	if _, err := ring(t, old).Open(sealed, "row 2"); err == nil {
		t.Error("it opened in another row")
	}
	if _, err := ring(t, fresh).Open(sealed, "row 1"); err == nil {
		t.Error("it opened under another key")
	}
}

func TestABadKeyIsNamedButNotQuoted(t *testing.T) {
	_, err := ParseKeys(NewKey() + ",c2hvcnQ=")
	if err == nil || !strings.Contains(err.Error(), "key 2") || strings.Contains(err.Error(), "c2hvcnQ") {
		t.Errorf("got %v", err)
	}
}

func TestAHandleIsStableAndBoundToItsGrantAndKind(t *testing.T) {
	keys, grant := ring(t, NewKey()), uuid.New()
	handle := keys.Wrap(SessionHandle, grant, []byte("abc"))
	if id, _ := keys.Unwrap(SessionHandle, grant, handle); string(id) != "abc" || handle != keys.Wrap(SessionHandle, grant, id) {
		t.Errorf("got %q from %q", id, handle)
	}
	if _, err := keys.Unwrap(SessionHandle, uuid.New(), handle); err == nil {
		t.Error("another grant opened it")
	}
	if _, err := keys.Unwrap(EventHandle, grant, handle); err == nil {
		t.Error("it opened as another kind")
	}
	for i := range handle {
		for _, altered := range []string{handle[:i], handle[:i] + string(handle[i]^1) + handle[i+1:]} {
			if _, err := keys.Unwrap(SessionHandle, grant, altered); err == nil {
				t.Errorf("%q opened", altered)
			}
		}
	}
}

func TestPasswords(t *testing.T) {
	hash := HashPassword("open sesame")
	if !strings.HasPrefix(hash, "$argon2id$v=19$") || hash == HashPassword("open sesame") {
		t.Errorf("the hash is not salted argon2id: %s", hash)
	}
	if !CheckPassword("open sesame", hash) || CheckPassword("Open sesame", hash) || CheckPassword("", "") {
		t.Error("only the right password may pass")
	}
}
