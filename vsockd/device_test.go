package vsockd

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vsockd/internal/fakeguest"
)

const (
	txBuffer = 2 * fakeguest.RingBytes
	rxBuffer = fakeguest.MemorySize / 2
)

// A driver has one buffer in each queue at a time, so the device keeps running out of room.
type driver struct{ rx, tx *fakeguest.Queue }

func plug(f *fakeguest.Frontend) driver {
	f.ShareMemory()
	return driver{rx: f.Start(rxQueue, 8), tx: f.Start(txQueue, 8)}
}

func (d driver) offer(packet []byte) {
	copy(d.tx.Memory[txBuffer:], packet)
	d.tx.Set(0, fakeguest.Descriptor{Address: txBuffer, Length: uint32(len(packet))})
	d.tx.Offer(0)
}

func (d driver) send(h header, payload []byte) {
	d.offer(packetOf(h, payload))
	d.tx.Await()
}

func (d driver) offerRoom(size uint32) {
	d.rx.Set(0, fakeguest.Descriptor{Address: rxBuffer, Length: size, Flags: fakeguest.Write})
	d.rx.Offer(0)
}

func (d driver) receive(t *testing.T, want operation) (header, []byte) {
	t.Helper()
	d.offerRoom(headerSize + 100)
	_, size := d.rx.Await()
	h, payload, err := decodePacket(d.rx.Memory[rxBuffer:][:size])
	if err != nil || h.op != want {
		t.Fatalf("got %+v, %v; want operation %d", h, err, want)
	}
	return h, payload
}

func TestADialWaitsForTheDriverAndAnUnplugBreaksItsConnection(t *testing.T) {
	host := NewSwitch()
	frontend, _ := fakeguest.Connect(t, host.ServeVhostUser)
	greeting := bytes.Repeat([]byte("hello "), 100)
	for range 2 {
		answer := make(chan string)
		go func() {
			conn := must.Get(host.Dial(t.Context(), 7))
			must.Get(conn.Write(greeting))
			got, err := io.ReadAll(conn)
			if !errors.Is(err, syscall.ECONNRESET) {
				t.Errorf("an unplug gave %v", err)
			}
			answer <- string(got)
		}()
		d := plug(frontend)
		request, _ := d.receive(t, opRequest)
		reply := func(op operation, payload []byte) {
			h := fromGuest(7, op, payload)
			h.targetPort = request.sourcePort
			d.send(h, payload)
		}
		reply(opResponse, nil)
		var got []byte
		for len(got) < len(greeting) {
			_, payload := d.receive(t, opData)
			got = append(got, payload...)
		}
		reply(opData, []byte("goodbye"))
		frontend.Call(fakeguest.GetVringBase, uint64(rxQueue))
		frontend.Call(fakeguest.GetVringBase, uint64(txQueue))
		if answer := <-answer; !bytes.Equal(got, greeting) || answer != "goodbye" {
			t.Fatalf("the guest got %q, and the host %q", got, answer)
		}
	}
}

func TestADriverThatBreaksTheRulesEndsTheDevice(t *testing.T) {
	for want, misbehave := range map[string]func(driver){
		"shorter than its header": func(d driver) { d.offer(make([]byte, headerSize-1)) },
		"claims 2 bytes":          func(d driver) { d.offer(packetOf(fromGuest(1, opData, []byte("ab")), []byte("a"))) },
		"outside a queue":         func(d driver) { d.tx.Offer(8) },
		"too small": func(d driver) {
			d.offerRoom(headerSize)
			d.offer(packetOf(fromGuest(1, opCreditRequest, nil), nil))
		},
	} {
		host := NewSwitch()
		listener := must.Get(host.Listen(testPort))
		frontend, wait := fakeguest.Connect(t, host.ServeVhostUser)
		d := plug(frontend)
		d.send(fromGuest(1, opRequest, nil), nil)
		d.receive(t, opResponse)
		conn := must.Get(listener.Accept())
		misbehave(d)
		if err := wait(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("%s: the connection gave %v", want, err)
		}
	}
}
