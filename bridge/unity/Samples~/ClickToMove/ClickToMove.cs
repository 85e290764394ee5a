using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using UnityEngine;

namespace Navcore.Samples
{
    /// <summary>Put it on an empty object in a scene with a camera, press Play, and click on the ground.</summary>
    [RequireComponent(typeof(NavcoreConnection))]
    public sealed class ClickToMove : MonoBehaviour
    {
        [Min(1)] public int count = 20;
        public Vector3 cameraOffset = new Vector3(0, 25, -25);

        readonly List<NavcoreAgent> agents = new List<NavcoreAgent>();

        Client Client => GetComponent<NavcoreConnection>().Client;

        async void Start()
        {
            try
            {
                await Populate(Client.Map);
            }
            catch (Exception error) when (error is OperationCanceledException or ObjectDisposedException)
            {
                // Play mode ended before the server answered.
            }
        }

        async Task Populate(Map map)
        {
            Heightmap heightmap = await map.Heightmap();
            if (this == null) return;
            if (Terrain.activeTerrain == null) heightmap.CreateTerrain();
            // The terrain is padded to the north and east, so its own middle may be off the map.
            Point? start = await map.NearestWalkable(heightmap.Corner + heightmap.Size * 0.25f, heightmap.Size.X);
            foreach (Vector3 place in await map.RandomPoints(start.Value, count, within: 15))
            {
                GameObject body = GameObject.CreatePrimitive(PrimitiveType.Capsule);
                body.transform.position = place;
                NavcoreAgent agent = body.AddComponent<NavcoreAgent>();
                (agent.radius, agent.baseOffset, agent.speed) = (0.5f, 1, 4);
                agents.Add(agent);
            }
        }

        void LateUpdate()
        {
            if (agents.Count == 0) return;
            Camera.main.transform.position = agents[0].transform.position + cameraOffset;
            Camera.main.transform.LookAt(agents[0].transform);
        }

        // IMGUI, so that the sample needs neither of Unity's two input systems.
        void OnGUI()
        {
            if (Client == null) return;
            GUILayout.Label(Client.Problem ?? "Click on the ground.");
            if (Event.current.type != EventType.MouseDown) return;
            Vector2 mouse = Event.current.mousePosition;
            Ray ray = Camera.main.ScreenPointToRay(new Vector3(mouse.x, Screen.height - mouse.y, 0));
            if (Physics.Raycast(ray, out RaycastHit hit))
                Client.World.SendTogether(agents.Select(agent => agent.Agent), hit.point);
        }
    }
}
