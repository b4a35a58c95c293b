package resolve

import "testing"

func TestLocalhostMeansItsAddresses(t *testing.T) {
	s := newScene(t)
	s.expect(s.load("objective: Nothing"), "yes connect localhost:5432\nyes connect app.localhost:5432")
	s.expect(s.load("allow: {connect: 'host.internal:5432'}\ndeny: {connect: 'localhost:5432'}"), `
		no connect localhost:5432
		no connect 127.0.0.1:5432
		no connect [::1]:5432
		yes connect localhost:5433
		yes connect host.internal:5432`)
	s.expect(s.load("deny: {connect: localhost}"), "no connect 127.0.0.1:80\nyes connect udp://127.0.0.53:53")
}
