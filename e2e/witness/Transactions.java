import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.producer.KafkaProducer;

/** Transactions that stay open from one request to another. */
final class Transactions {
    private static final int LONGEST_ALLOWED_MS = 15 * 60 * 1000;

    private final Records records;
    private final Offsets offsets;
    private final Map<String, Open> open = new ConcurrentHashMap<>();

    record End(String id, boolean commit) {}

    private record Open(
            KafkaProducer<byte[], byte[]> producer, String topic, List<Integer> partitions) {}

    Transactions(Records records, Offsets offsets) {
        this.records = records;
        this.offsets = offsets;
    }

    /** Writes the batch, which must name its partitions, and gives the transaction's id. */
    String begin(Records.Batch batch) throws Exception {
        if (batch.partitions() == null) {
            throw new IllegalArgumentException("a transaction must name its partitions");
        }
        var id = open(batch.topic(), batch.partitions(), new HashMap<>());
        records.send(open.get(id).producer(), batch);
        return id;
    }

    String beginExact(Exact.Write write) throws Exception {
        var partitions = write.records().stream().map(Exact.Entry::partition).distinct().toList();
        var id = open(write.topic(), partitions, write.settings());
        new Exact(records).send(open.get(id).producer(), write);
        return id;
    }

    private String open(String topic, List<Integer> partitions, Map<String, Object> settings) {
        var id = "witness-" + UUID.randomUUID();
        settings.putAll(Map.of("transactional.id", id, "transaction.timeout.ms", LONGEST_ALLOWED_MS));
        var producer = records.producer(id, settings);
        producer.initTransactions();
        producer.beginTransaction();
        open.put(id, new Open(producer, topic, partitions));
        return id;
    }

    void end(End request) throws Exception {
        Open transaction = open.remove(request.id());
        if (transaction == null) {
            throw new IllegalArgumentException(request.id() + " is not open");
        }
        String topic = transaction.topic();
        List<Long> before = offsets.end(topic);
        try (var producer = transaction.producer()) {
            if (request.commit()) {
                producer.commitTransaction();
            } else {
                producer.abortTransaction();
            }
        }
        // The coordinator replies first and writes the markers afterwards.
        Kafka.await("the transaction's markers", () -> {
            List<Long> now = offsets.end(topic);
            return transaction.partitions().stream()
                    .allMatch(partition -> now.get(partition) > before.get(partition));
        });
    }
}
