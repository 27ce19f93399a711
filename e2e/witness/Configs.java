import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.common.config.ConfigResource;

/**
 * Topic and broker settings. A resource is {@code {"topic": NAME}}, {@code {"broker": ID}}, or
 * {@code "cluster"} for the defaults of all brokers.
 */
record Configs(Kafka kafka) {
    record Read(JsonNode resource) {}

    /** A null value deletes its key. */
    record Alter(JsonNode resource, Map<String, String> changes) {}

    record Config(String value, ConfigSource source) {}

    Map<String, Config> read(Read request) throws Exception {
        var configs = new TreeMap<String, Config>();
        for (var entry : entries(parse(request.resource()))) {
            configs.put(entry.name(), new Config(entry.value(), entry.source()));
        }
        return configs;
    }

    Map<String, String> overrides(Read request) throws Exception {
        var resource = parse(request.resource());
        var overrides = new TreeMap<String, String>();
        entries(resource).stream()
                .filter(entry -> entry.source() == ownSource(resource))
                .forEach(entry -> overrides.put(entry.name(), entry.value()));
        return overrides;
    }

    void alter(Alter request) throws Exception {
        apply(Map.of(parse(request.resource()), request.changes()));
    }

    void apply(Map<ConfigResource, Map<String, String>> changes) throws Exception {
        var operations = new HashMap<ConfigResource, Collection<AlterConfigOp>>();
        changes.forEach((resource, values) -> operations.put(
                resource, values.entrySet().stream().map(Configs::operation).toList()));
        kafka.admin.incrementalAlterConfigs(operations).all().get();
        kafka.settle();
    }

    /** The source of what has been set on this very resource. */
    static ConfigSource ownSource(ConfigResource resource) {
        return resource.type() == ConfigResource.Type.TOPIC ? ConfigSource.DYNAMIC_TOPIC_CONFIG
                : resource.isDefault() ? ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG
                : ConfigSource.DYNAMIC_BROKER_CONFIG;
    }

    static ConfigResource topic(String name) {
        return new ConfigResource(ConfigResource.Type.TOPIC, name);
    }

    static ConfigResource broker(int id) {
        return new ConfigResource(ConfigResource.Type.BROKER, String.valueOf(id));
    }

    private Collection<ConfigEntry> entries(ConfigResource resource) throws Exception {
        return kafka.admin.describeConfigs(List.of(resource)).all().get().get(resource).entries();
    }

    private static AlterConfigOp operation(Map.Entry<String, String> change) {
        var type = change.getValue() == null ? OpType.DELETE : OpType.SET;
        return new AlterConfigOp(new ConfigEntry(change.getKey(), change.getValue()), type);
    }

    private static ConfigResource parse(JsonNode resource) {
        if (resource.has("topic")) {
            return topic(resource.get("topic").asText());
        } else if (resource.has("broker")) {
            return broker(resource.get("broker").asInt());
        } else if (resource.asText().equals("cluster")) {
            return new ConfigResource(ConfigResource.Type.BROKER, "");
        }
        throw new IllegalArgumentException("not a resource: " + resource);
    }
}
