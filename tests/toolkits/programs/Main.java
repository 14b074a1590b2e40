public class Main {
    public static void main(String[] arguments) {
        System.load(new java.io.File("extension.so").getAbsolutePath());
        System.out.println("loaded");
    }
}
