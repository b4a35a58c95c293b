package token

import "time"

// rememberFor is how long a server trusts its last look at a token, and so how long a revoked one can still work.
const rememberFor = time.Second
