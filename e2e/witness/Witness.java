import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;

/**
 * Arranges and reads a cluster's state with Kafka's own clients, for tests that must not trust
 * Weir's. Run as {@code Witness HOST:PORT BOOTSTRAP}.
 *
 * <p>Every route is a POST of JSON. The table in {@link #main} names each route's request, a
 * record whose fields are the JSON's, and its handler, whose result is the reply. A write replies
 * {@code null} once every live broker shows it. A failure is a 500 with {@code {"error": …}}.
 */
public final class Witness {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final HttpServer server;

    public static void main(String[] args) throws IOException {
        var kafka = new Kafka(args[1]);
        var topics = new Topics(kafka);
        var configs = new Configs(kafka);
        var offsets = new Offsets(kafka);
        var clients = new Clients();
        var records = new Records(kafka, clients);
        var exact = new Exact(records);
        var transactions = new Transactions(records, offsets);
        var groups = new Groups(kafka);
        var consumers = new Consumers(kafka, groups, clients);
        var logDirs = new LogDirs(kafka, records, configs);
        var moves = new Moves(kafka, logDirs, configs);

        var api = new Witness(URI.create("http://" + args[0]));
        api.write("brokers/await", Kafka.Brokers.class, kafka::awaitBrokers);

        api.write("topics/create", Topics.Create.class, topics::create);
        api.write("topics/delete", Topics.Name.class, topics::delete);
        api.write("topics/elect", Nothing.class, none -> topics.electPreferredLeaders());
        api.read("topics/list", Nothing.class, none -> kafka.topicNames());
        api.read("topics/describe", Topics.Name.class, topics::describe);

        api.write("configs/alter", Configs.Alter.class, configs::alter);
        api.read("configs/read", Configs.Read.class, configs::read);
        api.read("configs/overrides", Configs.Read.class, configs::overrides);

        api.read("offsets/start", Topics.Name.class, name -> offsets.start(name.topic()));
        api.read("offsets/end", Topics.Name.class, name -> offsets.end(name.topic()));
        api.read("offsets/local", Topics.Name.class, name -> offsets.localStart(name.topic()));
        api.read("offsets/stable", Topics.Name.class, name -> offsets.stable(name.topic()));

        api.write("records/produce", Records.Batch.class, records::produce);
        api.write("records/delete", Records.Delete.class, records::delete);
        api.read("records/read", Records.Read.class, records::read);
        api.read("exact/write", Exact.Write.class, exact::write);
        api.read("exact/read", Records.Read.class, exact::read);
        api.read("exact/begin", Exact.Write.class, transactions::beginExact);
        api.read("transactions/begin", Records.Batch.class, transactions::begin);
        api.write("transactions/end", Transactions.End.class, transactions::end);

        api.write("groups/commit", Groups.Commits.class, groups::commit);
        api.write("groups/set-share-starts", Groups.ShareStarts.class, groups::setShareStarts);
        api.write("groups/delete", Groups.Name.class, groups::delete);
        api.read("groups/commits", Groups.Name.class, groups::commits);
        api.read("groups/committed", Groups.OnTopic.class, groups::committed);
        api.read("groups/share-starts", Groups.OnTopic.class, groups::shareStarts);
        api.read("groups/list", Nothing.class, none -> groups.list());
        api.read("groups/describe", Groups.Name.class, name -> groups.describe(name.group()));

        api.read("producers/start", Records.Steady.class, records::startProducer);
        api.read("consumers/start", Consumers.Start.class, consumers::start);
        api.write("clients/stop", Clients.Id.class, clients::stop);

        api.write("moves/start", Moves.Start.class, moves::start);
        api.write("moves/stall", Moves.Start.class, moves::stall);
        api.write("moves/clear", Nothing.class, none -> moves.clear());
        api.read("moves/list", Nothing.class, none -> moves.list());

        api.write("log-dirs/move", LogDirs.Move.class, logDirs::move);
        api.write("log-dirs/stall", LogDirs.Stall.class, logDirs::stall);
        api.read("log-dirs/replicas", Topics.Name.class, name -> logDirs.replicas(name.topic()));

        var security = new Security(kafka);
        api.write("acls/set", Security.Acls.class, security::setAcls);
        api.write("users/set-scram", Security.Users.class, security::setScram);
        api.write("stores/write", Security.Store.class, Security::writeStore);
        api.read("clients/try", Security.Settings.class, Security::clusterId);

        var bulk = new Bulk(kafka, records);
        api.read("bulk/fill", Bulk.Fill.class, bulk::fill);
        api.read("bulk/digest", Topics.Name.class, bulk::digest);

        var pictures = new Pictures(kafka, groups);
        api.read("pictures/take", Pictures.Scope.class, pictures::take);
        api.write("pictures/clear", Pictures.Scope.class, pictures::clear);

        var bare = new Bare(kafka, offsets);
        api.write("bare/delete-records", Topics.Name.class, bare::deleteRecords);
        api.write("bare/reset-offsets", Topics.Name.class, bare::resetOffsets);
        api.write("bare/cancel-all", Topics.Name.class, bare::cancelAll);

        var scale = new Scale(kafka, clients);
        api.write("scale/produce", Scale.Stocks.class, scale::produce);
        api.write("scale/commit", Scale.Commits.class, scale::commit);
        api.read("scale/members", Scale.Crowd.class, scale::startMembers);
        api.read("scale/lags", Nothing.class, none -> scale.lags());
        api.read("scale/cancel-all", Nothing.class, none -> scale.cancelAll());
        api.server.start();
    }

    record Nothing() {}

    interface Query<T> {
        Object answer(T request) throws Exception;
    }

    interface Command<T> {
        void run(T request) throws Exception;
    }

    private Witness(URI address) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress(address.getHost(), address.getPort()), 0);
        server.setExecutor(Executors.newCachedThreadPool());
    }

    private <T> void write(String route, Class<T> type, Command<T> command) {
        read(route, type, request -> {
            command.run(request);
            return null;
        });
    }

    private <T> void read(String route, Class<T> type, Query<T> query) {
        server.createContext("/" + route, exchange -> {
            try {
                // Another site's page cannot send this type without a preflight, which fails.
                String sent = exchange.getRequestHeaders().getFirst("Content-Type");
                if (sent == null || !sent.startsWith("application/json")) {
                    throw new IllegalArgumentException("the request must be application/json");
                }
                reply(exchange, 200, query.answer(JSON.readValue(exchange.getRequestBody(), type)));
            } catch (Exception e) {
                Throwable cause = e instanceof ExecutionException ? e.getCause() : e;
                reply(exchange, 500, Map.of("error", cause.toString()));
            }
        });
    }

    private static void reply(HttpExchange exchange, int status, Object body) throws IOException {
        byte[] bytes = JSON.writeValueAsBytes(body);
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.sendResponseHeaders(status, bytes.length);
        try (var out = exchange.getResponseBody()) {
            out.write(bytes);
        }
    }
}
