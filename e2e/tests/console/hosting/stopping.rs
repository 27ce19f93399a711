use std::io::Read;
use std::thread;

use weir_e2e::Port;

use super::connect;
use crate::support::*;

#[test]
fn sigterm_closes_the_port_and_the_streams_but_a_run_ends_and_is_answered() -> Result<()> {
    let scene = Scene::shared()?;
    let topic = scene.topic(&[10])?;
    let (weir, port) = (Weir::new()?, Port::free()?);
    let line =
        format!("serve --no-auth --listen {port} --bootstrap-server {}", scene.proxy.bootstrap());
    let mut console = weir.spawn(line.split(' '))?;
    console.await_ready(|| port.is_listening())?;

    let mut idle = connect(&port)?;
    let api = format!("http://{port}/api/v1");
    let agent = weir_e2e::agent();
    let mut events = agent.get(format!("{api}/events")).call()?.into_body();
    let plan = agent.post(format!("{api}/clusters/default/plans")).send_json(delete_all(&[&topic]));
    let plan = Plan(Reply::read(plan?)?.success()?);
    let apply = agent.post(format!("{api}/plans/{}/apply?wait=60", plan.id()));
    let apply = scene.proxy.hold(Api::DeleteRecords, Leg::Request, || {
        Ok(thread::spawn(|| Reply::read(apply.send_json(json!({ "accept_risks": [] }))?)))
    })?;

    let exit = thread::spawn(move || console.signal("TERM"));
    assert_mentions(&events.read_to_string()?, &["data:"]);
    assert_eq!(idle.read(&mut [0])?, 0);
    eventually("the probe to fail", || {
        Ok(agent.get(format!("http://{port}/readyz")).call().is_err())
    })?;
    assert!(!exit.is_finished() && !apply.is_finished());

    scene.proxy.release();
    Run(apply.join().unwrap()?.success()?).assert("succeeded", &["verified"]);
    assert_eq!(exit.join().unwrap()?, Some(0));
    assert_eq!(scene.kafka.start_offsets(&topic)?, [10]);
    Ok(())
}
