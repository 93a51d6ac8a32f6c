// Loads an exported level into PhysX, as a game would, and reports what happens.
// node simulate.mjs PACKAGE_FOLDER LEVEL.json < {"steps": 60, "rays": [{origin, direction, mask}],
//   "velocities": {actor: [x, y, z]}}. An actor with a velocity walks: it neither falls nor turns.
import { readFileSync } from "node:fs";

const [folder, path] = process.argv.slice(2);
const level = JSON.parse(readFileSync(path, "utf8"));
const request = JSON.parse(readFileSync(0, "utf8"));
const result = { errors: [], contacts: [], triggers: [], rays: [], positions: {}, ups: {}, masses: {} };

// The package is built for browsers, and refuses to start if it can see Node.
const source = readFileSync(`${folder}/physx-js-webidl.mjs`, "utf8")
  .replaceAll("import.meta.url", '"file:///physx"')
  .replace("export default PhysX;", "return PhysX;");
const complain = (text) => text && result.errors.push(text);
const browser = Object.create(globalThis, { window: { value: {} }, process: {} });
const px = await new Function("globalThis", "process", source)(browser)({
  wasmBinary: readFileSync(`${folder}/physx-js-webidl.wasm`),
  print: complain,
  printErr: complain,
});

const vector = (parts) => new px.PxVec3(...parts);
const pose = (position, rotation) => new px.PxTransform(vector(position), new px.PxQuat(...rotation));
const metre = { m: 1, cm: 100 }[level.units];
const scale = new px.PxTolerancesScale();
const foundation = px.CreateFoundation(
  px.PHYSICS_VERSION, new px.PxDefaultAllocator(), new px.PxDefaultErrorCallback());
const physics = px.CreatePhysics(px.PHYSICS_VERSION, foundation, scale);
const cooking = new px.PxCookingParams(scale);
const material = physics.createMaterial(0.8, 0.8, 0);
const materials = (level.materials ?? []).map((each) =>
  physics.createMaterial(each.friction, each.friction, each.bounce));
const shapeIds = new Map();
const idOf = (shape) => shapeIds.get(px.getPointer(shape));

function filterShader() {
  const shader = new px.PassThroughFilterShaderImpl();
  const flag = px.PxPairFlagEnum, IS_TRIGGER = 1 << 5;
  shader.filterShader = (attributesA, a0, a1, a2, a3, attributesB, b0, b1, b2) => {
    const isMask = level.layout === "mask";
    if (isMask && !(a0 & b1 && b0 & a1)) return px.PxFilterFlagEnum.eSUPPRESS;
    const notifies = isMask ? a0 & b2 && b0 & a2 : a0 & b1 && b0 & a1;
    shader.outputPairFlags = (attributesA | attributesB) & IS_TRIGGER
      ? flag.eTRIGGER_DEFAULT
      : flag.eCONTACT_DEFAULT | (notifies ? flag.eNOTIFY_TOUCH_FOUND : 0);
    return px.PxFilterFlagEnum.eDEFAULT;
  };
  return shader;
}

function listener() {
  const events = new px.PxSimulationEventCallbackImpl(), arrays = px.NativeArrayHelpers.prototype;
  events.onConstraintBreak = events.onWake = events.onSleep = () => {};
  events.onContact = (header, pairs, count) => {
    for (let i = 0; i < count; i++) {
      const pair = arrays.getContactPairAt(pairs, i);
      result.contacts.push([idOf(pair.get_shapes(0)), idOf(pair.get_shapes(1))]);
    }
  };
  events.onTrigger = (pairs, count) => {
    for (let i = 0; i < count; i++) {
      const pair = arrays.getTriggerPairAt(pairs, i);
      result.triggers.push([idOf(pair.triggerShape), idOf(pair.otherShape)]);
    }
  };
  return events;
}

function fill(data, array, count) {
  Object.assign(data, { count, stride: 12, data: array.begin() });
}

function geometry(shape) {
  if (shape.type === "box") return new px.PxBoxGeometry(...shape.half_extents);
  if (shape.type === "sphere") return new px.PxSphereGeometry(shape.radius);
  if (shape.type === "capsule") return new px.PxCapsuleGeometry(shape.radius, shape.half_height);
  const { vertices, triangles } = level.meshes[shape.mesh];
  const points = new px.PxArray_PxVec3(), indices = new px.PxArray_PxU32();
  for (let i = 0; i < vertices.length; i += 3) points.pushBack(vector(vertices.slice(i, i + 3)));
  triangles.forEach((index) => indices.pushBack(index));
  const stretch = new px.PxMeshScale(vector(shape.scale), new px.PxQuat(0, 0, 0, 1));
  const isConvex = shape.type === "convex";
  const description = isConvex ? new px.PxConvexMeshDesc() : new px.PxTriangleMeshDesc();
  fill(description.points, points, vertices.length / 3);
  if (isConvex) {
    description.flags = new px.PxConvexFlags(px.PxConvexFlagEnum.eCOMPUTE_CONVEX);
    return new px.PxConvexMeshGeometry(px.CreateConvexMesh(cooking, description), stretch);
  }
  fill(description.triangles, indices, triangles.length / 3);
  return new px.PxTriangleMeshGeometry(px.CreateTriangleMesh(cooking, description), stretch);
}

const description = new px.PxSceneDesc(scale);
description.gravity = vector(level.up_axis === "Z" ? [0, 0, -9.81 * metre] : [0, -9.81 * metre, 0]);
description.cpuDispatcher = px.DefaultCpuDispatcherCreate(0);
description.simulationEventCallback = listener();
description.broadPhaseType = px.PxBroadPhaseTypeEnum[`e${level.broad_phase}`];
px.setupPassThroughFilterShader(description, filterShader());
const scene = physics.createScene(description);
for (const { min, max } of level.broad_phase === "MBP" ? level.regions : []) {
  const region = new px.PxBroadPhaseRegion();
  region.mBounds = new px.PxBounds3(vector(min), vector(max));
  scene.addBroadPhaseRegion(region);
}

const actors = level.actors.map(({ body, position, rotation }) => {
  if (body === "static") return physics.createRigidStatic(pose(position, rotation));
  const actor = physics.createRigidDynamic(pose(position, rotation));
  actor.setRigidBodyFlag(px.PxRigidBodyFlagEnum.eKINEMATIC, body === "kinematic");
  return actor;
});
for (const shape of level.shapes) {
  const flag = px.PxShapeFlagEnum, form = geometry(shape);
  const flags = flag.eSCENE_QUERY_SHAPE | (shape.trigger ? flag.eTRIGGER_SHAPE : flag.eSIMULATION_SHAPE);
  if (!px.PxGeometryQuery.prototype.isValid(form)) complain(`${shape.id} is not valid`);
  const made = physics.createShape(form, materials[shape.material] ?? material, true, new px.PxShapeFlags(flags));
  made.setLocalPose(pose(shape.local_position, shape.local_rotation));
  made.setSimulationFilterData(new px.PxFilterData(...shape.simulation));
  made.setQueryFilterData(new px.PxFilterData(...shape.query));
  actors[shape.actor].attachShape(made);
  shapeIds.set(px.getPointer(made), shape.id);
}
const aggregates = level.aggregates.map((each) =>
  physics.createAggregate(level.actors.length, level.shapes.length, each.self_collision));
level.actors.forEach(({ id, body, aggregate, mass, density }, index) => {
  const weigh = px.PxRigidBodyExt.prototype;
  if (mass) weigh.setMassAndUpdateInertia(actors[index], mass);
  else if (body === "dynamic") weigh.updateMassAndInertia(actors[index], density ?? 100);
  if (body === "dynamic") result.masses[id] = actors[index].getMass();
  if (request.velocities?.[id]) {
    actors[index].setActorFlag(px.PxActorFlagEnum.eDISABLE_GRAVITY, true);
    actors[index].setRigidDynamicLockFlags(new px.PxRigidDynamicLockFlags(0b111101));
  }
  (aggregate === null ? scene : aggregates[aggregate]).addActor(actors[index]);
});
aggregates.forEach((each) => scene.addAggregate(each));

for (const { origin, direction, mask } of request.rays ?? []) {
  const found = new px.PxRaycastResult(), filter = new px.PxQueryFilterData();
  filter.data = new px.PxFilterData(mask, 0, 0, 0);
  const flags = new px.PxHitFlags(px.PxHitFlagEnum.eDEFAULT);
  scene.raycast(vector(origin), vector(direction), 1e5, found, flags, filter);
  const hits = Array.from({ length: found.getNbAnyHits() }, (_, i) => found.getAnyHit(i))
    .map((hit) => ({ id: idOf(hit.shape), distance: hit.distance }));
  result.rays.push(hits.sort((a, b) => a.distance - b.distance)[0] ?? null);
}
for (let step = 0; step < (request.steps ?? 0); step++) {
  level.actors.forEach(({ id }, index) => {
    if (request.velocities?.[id]) actors[index].setLinearVelocity(vector(request.velocities[id]));
  });
  scene.simulate(1 / 60);
  scene.fetchResults(true);
}
level.actors.forEach(({ id }, index) => {
  const { x, y, z } = actors[index].getGlobalPose().p;
  result.positions[id] = [x, y, z];
  const turn = actors[index].getGlobalPose().q;
  result.ups[id] = 1 - 2 * (turn.x ** 2 + turn.y ** 2);
});
console.log(JSON.stringify(result));
