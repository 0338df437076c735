package trigger

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

const (
	// sessionExpiry is how long the broker keeps messages for a gateway that is away.
	sessionExpiry = 7 * 24 * time.Hour
	ackEvery      = 5 * time.Millisecond
	// unacknowledged bounds the messages that the broker sends ahead.
	unacknowledged = 64
	// noRetained asks for no message that was published before the subscription.
	noRetained = 2
)

// runMQTT keeps one connection, until it is lost or ctx ends.
func (t *running) runMQTT(ctx context.Context) error {
	password, security, err := t.login(t.MQTT)
	if err != nil {
		return err
	}
	conn, err := dialMQTT(ctx, t.MQTT.URL, security)
	if err != nil {
		return err
	}
	defer conn.Close()
	connected, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	// taking is held while a message is being stored.
	var taking sync.Mutex
	client := paho.NewClient(paho.ClientConfig{
		Conn: packets.NewThreadSafeConn(conn), EnableManualAcknowledgment: true, SendAcksInterval: ackEvery,
		OnClientError: lose,
		OnServerDisconnect: func(d *paho.Disconnect) {
			lose(fmt.Errorf("the broker has closed the session: %s", d.Packet().Reason()))
		},
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(received paho.PublishReceived) (bool, error) {
			taking.Lock()
			defer taking.Unlock()
			if connected.Err() != nil || t.takeMQTT(connected, received.Packet) != nil {
				return true, nil
			}
			return true, received.Client.Ack(received.Packet)
		}},
	})
	if err := t.subscribe(connected, client, password); err != nil {
		return err
	}
	t.setConnection(nil)
	<-connected.Done()
	// The last acknowledgements go out first.
	taking.Lock()
	time.Sleep(4 * ackEvery)
	taking.Unlock()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_ = client.Disconnect(&paho.Disconnect{})
	return context.Cause(connected)
}

func dialMQTT(ctx context.Context, address string, security *tls.Config) (net.Conn, error) {
	broker, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	if broker.Scheme == "mqtts" {
		secured := &tls.Dialer{NetDialer: dialer, Config: security}
		return secured.DialContext(ctx, "tcp", net.JoinHostPort(broker.Hostname(), cmp.Or(broker.Port(), "8883")))
	}
	return dialer.DialContext(ctx, "tcp", net.JoinHostPort(broker.Hostname(), cmp.Or(broker.Port(), "1883")))
}

func (t *running) subscribe(ctx context.Context, client *paho.Client, password string) error {
	answer, err := client.Connect(ctx, &paho.Connect{
		ClientID: t.sessionName(t.MQTT), KeepAlive: 15,
		Username: t.MQTT.Username, UsernameFlag: t.MQTT.Username != "",
		Password: []byte(password), PasswordFlag: password != "",
		Properties: &paho.ConnectProperties{
			SessionExpiryInterval: new(uint32(sessionExpiry.Seconds())), ReceiveMaximum: new(uint16(unacknowledged)),
		},
	})
	if err != nil && answer != nil {
		return fmt.Errorf("the broker says: %s", (&packets.Connack{ReasonCode: answer.ReasonCode}).Reason())
	} else if err != nil {
		return err
	}
	_, err = client.Subscribe(ctx, &paho.Subscribe{
		Subscriptions: []paho.SubscribeOptions{{Topic: t.MQTT.Filter, QoS: 1, RetainHandling: noRetained}},
	})
	if err != nil {
		return errors.Join(fmt.Errorf("subscribe to %s: %w", t.MQTT.Filter, err), client.Disconnect(&paho.Disconnect{}))
	}
	return nil
}

// takeMQTT knows a message that is sent again by its flag, its packet's id and its content.
// Packet ids come round, so without the flag an equal message is a new one.
func (t *running) takeMQTT(ctx context.Context, message *paho.Publish) error {
	o := occurrence{subject: message.Topic, time: time.Now(), payload: message.Payload}
	if message.Properties != nil {
		o.contentType = message.Properties.ContentType
	}
	if message.QoS > 0 {
		sum := sha256.Sum256(append([]byte(message.Topic+"\x00"), message.Payload...))
		o.unique = fmt.Sprintf("%d-%x", message.PacketID, sum[:12])
	}
	isNew, err := t.fire(ctx, o)
	if err == nil && !isNew && !message.Duplicate() {
		o.unique = rand.Text()
		_, err = t.fire(ctx, o)
	}
	return err
}
