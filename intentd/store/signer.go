package store

// AddSigner records that a key is in use, so that a replica which lacks it can tell.
func (t *Tx) AddSigner(id string) error {
	_, err := t.Exec("INSERT INTO signers (id) VALUES ($1) ON CONFLICT DO NOTHING", id)
	return err
}

// Signers lists the ids of the keys in use.
func (t *Tx) Signers() ([]string, error) {
	return collect(t, scanValue[string], "SELECT id FROM signers")
}
