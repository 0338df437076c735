package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
	"tappet/invoker/internal/runtime/contract"
	"tappet/invoker/internal/secret"
)

const stopGrace = 2 * time.Second

// instance is a container, and counts as a user of its version.
type instance struct {
	Container
	runtime *Runtime
	version *version
	config  Config
	output  io.Closer
	adapter *contract.Adapter
	target  forward.Target
}

// Start returns a container that is ready for calls.
func (r *Runtime) Start(ctx context.Context, name string, function spec.Function) (pool.Instance, error) {
	r.mu.Lock()
	v := r.version(name, function)
	v.users++
	r.mu.Unlock()
	image, err := r.awaitImage(ctx, v)
	if err != nil {
		r.leave(v)
		return nil, err
	}

	r.mu.Lock()
	r.starting++
	v.lastUsed = time.Now()
	r.mu.Unlock()
	i, err := r.start(ctx, v, image, function)
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.prepareSoon()
	r.starting--
	v.unpreparable = err != nil
	if err == nil {
		r.instances[i] = true
		return i, nil
	}
	if errors.Is(err, ErrImageGone) && v.image == image {
		image.Release()
		v.image = nil
	}
	if i != nil {
		r.tasks.Go(i.discard)
	} else {
		r.tasks.Go(func() { r.leave(v) })
	}
	return nil, err
}

// start returns the instance even with an error, if there is one to discard.
func (r *Runtime) start(ctx context.Context, v *version, image Image, function spec.Function) (*instance, error) {
	config, err := r.config(v.name, image, function)
	if err != nil {
		return nil, err
	}
	var code []byte
	if function.Code != "" {
		if code, err = secret.ReadFile(
			secret.Path(cmp.Or(config.Source, r.options.Dir), function.Code),
			contract.MaxCode,
		); err != nil {
			return nil, fmt.Errorf("cannot read the code %s: %w", function.Code, err)
		}
	}
	i := r.takeSpare(v, config)
	if i == nil {
		i = r.newInstance(v, image, config)
	}
	if err = i.Start(ctx); err != nil {
		return i, fmt.Errorf("the container did not start: %w", err)
	}
	if err = i.handshake(ctx, function, code); err != nil && !errors.Is(err, context.Canceled) {
		// This text may quote the program, and so a secret.
		err = fmt.Errorf("the container %.500s", config.Secrets.Hider()(err.Error()))
	}
	return i, err
}

func (r *Runtime) newInstance(v *version, image Image, config Config) *instance {
	output := r.options.Output(v.id)
	return &instance{Container: image.NewContainer(config, output), runtime: r, version: v, config: config, output: output}
}

func (r *Runtime) config(name string, image Image, function spec.Function) (Config, error) {
	env, workerMemory := r.options.Worker()
	config := Config{
		Function: name, Args: function.Args, Env: env, CPU: function.CPU,
		Memory: cmp.Or(function.Memory, workerMemory), Processes: int64(cmp.Or(function.Processes, spec.DefaultProcesses)),
	}
	env["TAPPET_FUNCTION"] = name
	env["TAPPET_REVISION"] = function.Revision()
	config.Source = image.(withSource).source.Path
	defaults := image.Defaults()
	stated := statedEnv(defaults, function)
	if function.Contract == spec.ContractLambda {
		config.CallbackVariable = contract.RuntimeAPIVariable
		maps.Copy(env, contract.LambdaEnv(contract.LambdaSetup{
			Name: name, Memory: config.Memory, Stated: stated, Args: config.ArgsOr(defaults.Cmd),
			Dir: config.DirOr(defaults.WorkingDir),
		}))
	} else {
		config.Port = cmp.Or(function.Port, spec.DefaultPort)
		maps.Copy(env, contract.PortEnv(stated, config.Port))
		// Knative and Cloud Run set these.
		env["K_SERVICE"] = name
		env["K_CONFIGURATION"] = name
		env["K_REVISION"] = name
	}
	if function.HasSecrets() {
		env[secret.DirVariable] = SecretDirs()[0]
	}
	maps.Copy(env, function.Env)
	var err error
	config.Secrets, err = r.options.Vault.Open(name, function)
	return config, err
}

func statedEnv(image Defaults, function spec.Function) map[string]string {
	stated := map[string]string{}
	for _, entry := range image.Env {
		name, value, _ := strings.Cut(entry, "=")
		stated[name] = value
	}
	maps.Copy(stated, function.Env)
	return stated
}

// handshake returns when the container has done what its contract asks before a first call.
func (i *instance) handshake(ctx context.Context, function spec.Function, code []byte) (err error) {
	name := i.config.Function
	if function.Contract == spec.ContractLambda {
		i.adapter, err = contract.Lambda(ctx, i, i.Callback(), contract.Handler{
			Name: name, Region: i.config.Env["AWS_REGION"], Event: function.Event, Timeout: i.timeout,
		})
	} else {
		err = contract.AwaitReady(ctx, i, i.Dial, "port "+strconv.Itoa(i.config.Port), function)
	}
	if err == nil && function.Contract == spec.ContractOpenWhisk {
		i.adapter, err = contract.OpenWhisk(ctx, i, i.Dial, contract.Action{
			Name: name, Main: function.Main, Code: code, Env: function.Env, Timeout: i.timeout,
		})
	}
	i.target.Dial = i.Dial
	if i.adapter != nil {
		i.target.Dial = i.adapter.Dial
	}
	return err
}

// timeout can change without a new version.
func (i *instance) timeout() time.Duration {
	i.runtime.mu.Lock()
	defer i.runtime.mu.Unlock()
	return i.version.definition.Timeout
}

func (i *instance) Target() *forward.Target { return &i.target }

func (i *instance) ended() bool {
	select {
	case <-i.Done():
		return true
	default:
		return false
	}
}

func (i *instance) Stop() {
	i.runtime.mu.Lock()
	delete(i.runtime.instances, i)
	i.runtime.mu.Unlock()
	i.free(stopGrace)
	i.runtime.leave(i.version)
}

// discard ends a container that never took a call.
func (i *instance) discard() {
	i.free(0)
	i.runtime.leave(i.version)
}

func (i *instance) free(grace time.Duration) {
	if err := i.Container.Stop(grace); err != nil {
		i.runtime.options.Log.Warn("a container was not removed", "function", i.config.Function, "error", err)
	}
	if i.adapter != nil {
		i.adapter.Close()
	}
	_ = i.output.Close()
}
