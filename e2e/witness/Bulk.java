import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** More records than fit in memory: JSON orders of about 1 kB, and a digest to compare them by. */
record Bulk(Kafka kafka, Records records) {
    private static final String[] WORDS = ("kettle teapot grinder mug scale filter copper steel glass "
            + "small large gift spare matte blue green amber north south harbour market garden mill "
            + "station bridge river leave door neighbour evening ring twice fragile please").split(" ");

    /** Until the values hold {@code bytes}. Only the last one has the text {@code needle}. */
    record Fill(String topic, long bytes, String needle) {}

    /** A checksum for each partition, of all that its records hold, in their order. */
    record Digest(long records, List<Long> checksums) {}

    Digest fill(Fill fill) throws Exception {
        var sums = sums(fill.topic());
        var random = new SplittableRandom(1);
        var failure = new AtomicReference<Exception>();
        long count = 0;
        long start = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
        try (var producer = records.producer("witness", Map.of("linger.ms", 50))) {
            for (long left = fill.bytes(); left > 0 && failure.get() == null; count++) {
                String order = order(count, random);
                left -= order.length();
                if (left <= 0) {
                    order = order.substring(0, order.length() - 1) + ",\"flag\":\"" + fill.needle() + "\"}";
                }
                int partition = (int) (count % sums.size());
                var record = new ProducerRecord<>(
                        fill.topic(), partition, start + count / 4, Records.utf8("ord-" + count), Records.utf8(order));
                record.headers().add("trace-id", Records.utf8(Long.toHexString(random.nextLong())));
                add(sums.get(partition), record.timestamp(), record.key(), record.value(), record.headers());
                producer.send(record, (sent, error) -> failure.compareAndSet(null, error));
            }
        }
        if (failure.get() != null) {
            throw failure.get();
        }
        return new Digest(count, sums.stream().map(CRC32C::getValue).toList());
    }

    /** Of the committed records that the topic holds now. */
    Digest digest(Topics.Name name) throws Exception {
        var sums = sums(name.topic());
        var settings = kafka.clientSettings("witness");
        settings.putAll(Map.of("auto.offset.reset", "earliest", "isolation.level", "read_committed"));
        var bytes = new ByteArrayDeserializer();
        long count = 0;
        try (var consumer = new KafkaConsumer<>(settings, bytes, bytes)) {
            consumer.assign(kafka.partitions(name.topic()));
            var ends = consumer.endOffsets(consumer.assignment());
            while (ends.keySet().stream().anyMatch(one -> consumer.position(one) < ends.get(one))) {
                for (var r : consumer.poll(Duration.ofMillis(100))) {
                    add(sums.get(r.partition()), r.timestamp(), r.key(), r.value(), r.headers());
                    count++;
                }
            }
        }
        return new Digest(count, sums.stream().map(CRC32C::getValue).toList());
    }

    private List<CRC32C> sums(String topic) throws Exception {
        return Stream.generate(CRC32C::new).limit(kafka.partitions(topic).size()).toList();
    }

    private static void add(CRC32C sum, long timestamp, byte[] key, byte[] value, Headers headers) {
        sum.update(ByteBuffer.allocate(Long.BYTES).putLong(timestamp).array());
        sum.update(key);
        sum.update(value);
        for (var header : headers) {
            sum.update(Records.utf8(header.key()));
            sum.update(header.value());
        }
    }

    /** Field names repeat, words come from a small stock, and ids and amounts are random. */
    private static String order(long number, SplittableRandom random) {
        var json = new StringBuilder(1400).append("{\"order\":\"ord-").append(number);
        json.append("\",\"session\":\"").append(Long.toHexString(random.nextLong()));
        json.append("\",\"customer\":{\"id\":").append(random.nextInt(10_000_000));
        words(json.append(",\"street\":\""), 3, random).append(random.nextInt(200));
        json.append("\",\"postcode\":\"").append(random.nextInt(10_000, 99_999)).append("\"},\"items\":[");
        for (int left = random.nextInt(3, 8); left > 0; left--) {
            json.append("{\"sku\":\"").append(Integer.toString(random.nextInt(1 << 30), 36));
            words(json.append("\",\"name\":\""), 4, random).append(random.nextInt(100));
            json.append("\",\"quantity\":").append(random.nextInt(1, 5));
            json.append(",\"price_cents\":").append(random.nextInt(100, 20_000));
            json.append(",\"currency\":\"EUR\",\"warehouse\":").append(random.nextInt(12));
            json.append(",\"gift_wrap\":").append(random.nextInt(9) == 0).append(left > 1 ? "}," : "}");
        }
        json.append("],\"payment\":{\"method\":\"card\",\"reference\":\"");
        json.append(Long.toHexString(random.nextLong())).append(Long.toHexString(random.nextLong()));
        return words(json.append("\"},\"note\":\""), 16, random).append("thanks\"}").toString();
    }

    private static StringBuilder words(StringBuilder text, int count, SplittableRandom random) {
        for (int word = 0; word < count; word++) {
            text.append(WORDS[random.nextInt(WORDS.length)]).append(' ');
        }
        return text;
    }
}
