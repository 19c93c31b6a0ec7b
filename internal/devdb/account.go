package devdb

import (
	"os"
	"os/user"
	"strconv"
)

// An account is the user that Postgres runs as, because it refuses to run as
// root. A nil account is the current user.
type account struct{ uid, gid int }

func postgresAccount() *account {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, uidErr := strconv.Atoi(u.Uid)
			gid, gidErr := strconv.Atoi(u.Gid)
			if uidErr == nil && gidErr == nil && uid != 0 {
				return &account{uid, gid}
			}
		}
	}
	return &account{65534, 65534}
}
