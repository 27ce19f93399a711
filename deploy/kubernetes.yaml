# One console, whose journal is on a persistent volume. Build the image from the Dockerfile, and make
# the secret that it reads:
#
#   kubectl create secret generic weir --from-literal=ADMIN_HASH="$(weir hash-password)"
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir
data:
  weir.toml: |
    [server]
    public_url = "https://weir.example.com"
    # The addresses of your Ingress controller's pods.
    trusted_proxies = ["10.244.0.0/16"]
    log_format = "json"

    [[cluster]]
    name = "main"
    bootstrap_server = "kafka:9092"

    # One account to begin with. For a team, add [sign_in.oidc] and more roles.
    [[sign_in.user]]
    name = "admin"
    password_hash = { env = "ADMIN_HASH" }

    [roles.admin]
    users = ["admin"]
---
apiVersion: v1
kind: Service
metadata:
  name: weir
spec:
  selector: { app: weir }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: weir
spec:
  # More than one needs PostgreSQL: with a volume each, they would share no lock or session.
  replicas: 1
  serviceName: weir
  selector:
    matchLabels: { app: weir }
  template:
    metadata:
      labels: { app: weir }
    spec:
      # Runs put back what they have changed before Weir exits.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: weir
          image: registry.example.com/weir:0.1.0
          envFrom:
            - secretRef: { name: weir }
          env:
            # Inside the volume, so that Weir makes the folder, and owns it.
            - { name: WEIR_DATA_DIR, value: /var/lib/weir/store }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          lifecycle:
            # The Service goes on sending requests for a moment after a pod is told to stop.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/weir, readOnly: true }
            - { name: journal, mountPath: /var/lib/weir }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: weir }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: journal
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 5Gi }
