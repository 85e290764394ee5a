// The part of Unity's API that the package uses, with Unity's signatures. It does just enough for
// the components to run: there is no physics and no drawing.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace UnityEngine
{
    public struct Vector2
    {
        public float x, y;
        public static implicit operator Vector2(Vector3 v) => new Vector2 { x = v.x, y = v.y };
        public static implicit operator Vector3(Vector2 v) => new Vector3(v.x, v.y, 0);
    }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
        public static Vector3 Scale(Vector3 a, Vector3 b) => new Vector3(a.x * b.x, a.y * b.y, a.z * b.z);
        public static Vector3 operator +(Vector3 a, Vector3 b) => new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
        public static bool operator ==(Vector3 lhs, Vector3 rhs) => (lhs.x, lhs.y, lhs.z) == (rhs.x, rhs.y, rhs.z);
        public static bool operator !=(Vector3 lhs, Vector3 rhs) => !(lhs == rhs);
        public override bool Equals(object other) => other is Vector3 vector && this == vector;
        public override int GetHashCode() => x.GetHashCode();
    }

    public struct Color
    {
        public Color(float r, float g, float b, float a) { }
        public static Color cyan => default;
        public static Color magenta => default;
        public static Color yellow => default;
    }

    public struct LayerMask
    {
        int mask;
        public static implicit operator int(LayerMask mask) => mask.mask;
        public static implicit operator LayerMask(int intVal) => new LayerMask { mask = intVal };
    }

    public struct Ray { public Vector3 origin { get; set; } }
    public struct RaycastHit { public Vector3 point { get; set; } }

    public enum HideFlags { DontSave = 52 }

    public class Object
    {
        public virtual string name { get; set; }
        public HideFlags hideFlags { get; set; }
        public static void DestroyImmediate(Object obj) { }
    }

    public enum RuntimePlatform { OSXEditor = 0, WindowsEditor = 7, LinuxEditor = 16 }

    public class Application
    {
        public static bool isEditor { get; internal set; } = true;
        public static string dataPath { get; internal set; }
        public static RuntimePlatform platform => RuntimePlatform.LinuxEditor;
    }

    public class Component : Object
    {
        public override string name => gameObject.name;
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;
        public T GetComponent<T>() => gameObject.GetComponent<T>();
        public T[] GetComponents<T>() => Player.Components.Where(one => one.gameObject == gameObject).OfType<T>().ToArray();
        public T[] GetComponentsInChildren<T>() => transform.Family().OfType<T>().ToArray();
        public bool TryGetComponent<T>(out T component) => (component = GetComponent<T>()) != null;
    }

    public class Behaviour : Component { public bool enabled { get; set; } = true; }
    public class MonoBehaviour : Behaviour { }

    public enum PrimitiveType { Capsule = 1 }

    public sealed class GameObject : Object
    {
        public GameObject() => transform = new Transform { gameObject = this };
        public Transform transform { get; }
        public int layer { get; set; }
        public SceneManagement.Scene scene => default;
        public bool activeSelf => activeInHierarchy;
        public bool activeInHierarchy { get; private set; } = true;
        public void SetActive(bool value) => activeInHierarchy = value;
        public static GameObject CreatePrimitive(PrimitiveType type) => new GameObject();
        public T GetComponent<T>() => Player.Components.Where(one => one.gameObject == this).OfType<T>().FirstOrDefault();

        public T AddComponent<T>() where T : Component
        {
            T component = Activator.CreateInstance<T>();
            component.gameObject = this;
            Player.Components.Add(component);
            return component;
        }
    }

    public sealed class Mesh : Object
    {
        public bool isReadable { get; set; } = true;
        public Vector3[] vertices { get; set; }
        public int[] triangles { get; set; }
        public Rendering.IndexFormat indexFormat { get; set; }
        public void RecalculateNormals() { }
    }

    public sealed class MeshFilter : Component { public Mesh sharedMesh { get; set; } }
    public class MeshRenderer : Component { public bool enabled { get; set; } = true; }
    public class Rigidbody : Component { }
    public class Collider : Component { public bool enabled { get; set; } = true; public bool isTrigger { get; set; } }
    public class CharacterController : Collider { }
    public class MeshCollider : Collider { public Mesh sharedMesh { get; set; } }
    public class BoxCollider : Collider { public Vector3 center { get; set; } public Vector3 size { get; set; } }
    public class SphereCollider : Collider { public Vector3 center { get; set; } public float radius { get; set; } }

    public class CapsuleCollider : Collider
    {
        public Vector3 center { get; set; }
        public float radius { get; set; }
        public float height { get; set; }
        public int direction { get; set; } = 1;
    }

    public struct RectInt
    {
        public int x, y, width, height;
        public RectInt(int xMin, int yMin, int width, int height) => (x, y, this.width, this.height) = (xMin, yMin, width, height);
        public int xMax => x + width;
        public int yMax => y + height;
    }

    public static class TerrainCallbacks
    {
        public delegate void HeightmapChangedCallback(Terrain terrain, RectInt heightRegion, bool synched);
        public delegate void TextureChangedCallback(Terrain terrain, string textureName, RectInt texelRegion, bool synched);
        public static event HeightmapChangedCallback heightmapChanged;
        public static event TextureChangedCallback textureChanged;

        internal static void Announce(TerrainData data, RectInt region, bool isOfHoles)
        {
            foreach (Terrain terrain in Player.Components.OfType<Terrain>().Where(one => one.terrainData == data))
                if (isOfHoles) textureChanged?.Invoke(terrain, TerrainData.HolesTextureName, region, true);
                else heightmapChanged?.Invoke(terrain, region, true);
        }
    }

    public sealed class TerrainData : Object
    {
        float[,] samples;
        bool[,] isSurface;

        public static string HolesTextureName => "holes";
        public Vector3 size { get; set; }

        public int heightmapResolution
        {
            get => samples.GetLength(0);
            set => (samples, isSurface) = (new float[value, value], new bool[value - 1, value - 1]);
        }

        public void SetHeights(int xBase, int yBase, float[,] heights) => Paste(heights, samples, xBase, yBase);
        public void SetHoles(int xBase, int yBase, bool[,] holes) => Paste(holes, isSurface, xBase, yBase);
        public bool IsHole(int x, int y) => !isSurface[y, x];

        public float GetInterpolatedHeight(float x, float y)
        {
            int last = heightmapResolution - 1;
            (x, y) = (Math.Clamp(x, 0, 1) * last, Math.Clamp(y, 0, 1) * last);
            int column = Math.Min((int)x, last - 1), row = Math.Min((int)y, last - 1);
            float Along(int line) => samples[line, column] + (x - column) * (samples[line, column + 1] - samples[line, column]);
            return size.y * (Along(row) + (y - row) * (Along(row + 1) - Along(row)));
        }

        void Paste<T>(T[,] part, T[,] whole, int x, int y)
        {
            for (int row = 0; row < part.GetLength(0); row++)
            for (int column = 0; column < part.GetLength(1); column++)
                whole[y + row, x + column] = part[row, column];
            TerrainCallbacks.Announce(this, new RectInt(x, y, part.GetLength(1), part.GetLength(0)), part is bool[,]);
        }
    }

    public sealed class Terrain : Behaviour
    {
        public static Terrain activeTerrain => Player.Components.OfType<Terrain>().FirstOrDefault(one => one.gameObject.activeInHierarchy);
        public Material materialTemplate { get; set; }
        public TerrainData terrainData { get; set; }

        public static GameObject CreateTerrainGameObject(TerrainData assignTerrain)
        {
            var made = new GameObject();
            made.AddComponent<Terrain>().terrainData = assignTerrain;
            return made;
        }
    }

    public sealed class Camera : Behaviour
    {
        public static Camera main { get; } = new GameObject().AddComponent<Camera>();
        public Ray ScreenPointToRay(Vector3 pos) => new Ray { origin = new Vector3(pos.x, 100, pos.y) }; // From above, a pixel a metre.
    }

    public class Physics
    {
        public static bool Raycast(Ray ray, out RaycastHit hitInfo)
        {
            hitInfo = new RaycastHit { point = ray.origin };
            return true;
        }
    }

    public class Input
    {
        // As in Unity, where only the new Input System is active.
        public static bool GetMouseButtonDown(int button) =>
#if ENABLE_LEGACY_INPUT_MANAGER
            Player.IsClicking;
#else
            throw new InvalidOperationException();
#endif
        public static Vector3 mousePosition => Player.Mouse;
    }

    public class Material : Object { }

    public sealed class Resources
    {
        public static T[] FindObjectsOfTypeAll<T>() where T : Object => Player.Components.OfType<T>().ToArray();
    }

    public sealed class Gizmos
    {
        public static Color color { get; set; }
        public static Matrix4x4 matrix { get; set; }
        public static void DrawLine(Vector3 from, Vector3 to) { }
        public static void DrawMesh(Mesh mesh) { }
        public static void DrawWireSphere(Vector3 center, float radius) { }
        public static void DrawWireCube(Vector3 center, Vector3 size) { }
    }

    public class GUILayout { public static void Label(string text) { } public static bool Button(string text) => text == Player.Pressed; }
    public class Time { public static float deltaTime => 0.05f; }

    public class Debug
    {
        public static void Log(object message) { }
        public static void LogWarning(object message, Object context) => Player.Warnings.Add($"{message}");
        public static void LogError(object message, Object context) => Player.Warnings.Add($"{message}");
    }

    public enum RuntimeInitializeLoadType { SubsystemRegistration = 4 }
    public class RuntimeInitializeOnLoadMethodAttribute : Attribute { public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType loadType) { } }
    public sealed class AddComponentMenu : Attribute { public AddComponentMenu(string menuName) { } }
    public sealed class DisallowMultipleComponent : Attribute { }
    public class DefaultExecutionOrder : Attribute { public DefaultExecutionOrder(int order) { } }
    public sealed class RequireComponent : Attribute { public RequireComponent(Type requiredComponent) { } }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public sealed class RangeAttribute : Attribute { public RangeAttribute(float min, float max) { } }
    public sealed class MinAttribute : Attribute { public MinAttribute(float min) { } }

    /// <summary>Not Unity's: the tests' way to send components their messages.</summary>
    public static class Player
    {
        public static readonly List<Component> Components = new List<Component>();
        public static readonly List<string> Warnings = new List<string>();
        public static Vector2 Mouse;
        public static bool IsClicking;
        public static string Pressed; // the text of a button

        public static void Send(Component component, string message) =>
            component.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic)?.Invoke(component, null);

        public static void Frame()
        {
            foreach (string message in new[] { "Update", "LateUpdate", "OnGUI", "OnDrawGizmosSelected" })
            foreach (Behaviour component in Components.OfType<Behaviour>().Where(one => one.enabled).ToArray())
                Send(component, message);
        }
    }
}

namespace UnityEngine.Events
{
    public delegate void UnityAction();
    public delegate void UnityAction<T0>(T0 arg0);
    public delegate void UnityAction<T0, T1>(T0 arg0, T1 arg1);

    public class UnityEvent
    {
        UnityAction calls;
        public void AddListener(UnityAction call) => calls += call;
        public void Invoke() => calls?.Invoke();
    }

    public class UnityEvent<T0, T1>
    {
        UnityAction<T0, T1> calls;
        public void AddListener(UnityAction<T0, T1> call) => calls += call;
        public void Invoke(T0 arg0, T1 arg1) => calls?.Invoke(arg0, arg1);
    }

    public class UnityEvent<T0>
    {
        UnityAction<T0> calls;
        public void AddListener(UnityAction<T0> call) => calls += call;
        public void Invoke(T0 arg0) => calls?.Invoke(arg0);
    }
}

namespace UnityEngine.Rendering
{
    public enum IndexFormat { UInt32 = 1 }
    public class RenderPipelineAsset { public Material defaultTerrainMaterial { get; set; } }
    public sealed class GraphicsSettings { public static RenderPipelineAsset currentRenderPipeline { get; } = new RenderPipelineAsset(); }
}

namespace UnityEngine.SceneManagement
{
    public struct Scene
    {
        public string path => "Assets/Main.unity";
        public GameObject[] GetRootGameObjects() => Player.Components.Select(one => one.transform.root.gameObject).Distinct().ToArray();
    }

    public class SceneManager { public static void MoveGameObjectToScene(GameObject go, Scene scene) { } }
}

#if ENABLE_INPUT_SYSTEM
namespace UnityEngine.InputSystem
{
    public class ButtonControl { public bool wasPressedThisFrame => Player.IsClicking; }
    public class Vector2Control { public Vector2 ReadValue() => Player.Mouse; }

    public class Pointer
    {
        public static Pointer current { get; } = new Pointer();
        public ButtonControl press { get; } = new ButtonControl();
        public Vector2Control position { get; } = new Vector2Control();
    }
}
#endif
