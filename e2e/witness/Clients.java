import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** The producers and consumers that run in the background, by client id. */
final class Clients {
    private final Map<String, Running> running = new ConcurrentHashMap<>();
    private final AtomicInteger count = new AtomicInteger();

    record Id(String id) {}

    interface Loop {
        void runWhile(BooleanSupplier wanted) throws Exception;
    }

    private record Running(AtomicBoolean wanted, FutureTask<Void> task) {}

    String newId(String kind) {
        return "witness-" + kind + "-" + count.incrementAndGet();
    }

    /** Runs the loop in a thread, and returns once it is ready or has failed. */
    String start(String id, Loop loop, Callable<Boolean> isReady) throws Exception {
        var wanted = new AtomicBoolean(true);
        var task = new FutureTask<Void>(() -> {
            loop.runWhile(wanted::get);
            return null;
        });
        if (running.putIfAbsent(id, new Running(wanted, task)) != null) {
            throw new IllegalArgumentException(id + " is already running");
        }
        new Thread(task, id).start();
        try {
            Kafka.await(id + " to start", () -> task.isDone() || isReady.call());
            if (task.isDone()) {
                task.get();
            }
        } catch (Exception e) {
            running.remove(id);
            wanted.set(false);
            throw e;
        }
        return id;
    }

    /** Waits for the client to close, and throws whatever killed it. Stopping twice is harmless. */
    void stop(Id client) throws Exception {
        Running stopped = running.remove(client.id());
        if (stopped != null) {
            stopped.wanted().set(false);
            stopped.task().get();
        }
    }
}
